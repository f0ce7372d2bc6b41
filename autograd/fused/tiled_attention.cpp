#include "autograd/fused/tiled_attention.hpp"

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <utility>

#include "autograd/graph.hpp"
#include "autograd/kernels/attention_step.hpp"
#include "autograd/kernels/attention_tiles.hpp"
#include "autograd/ops/create.hpp"
#include "autograd/runtime.hpp"

namespace heed::detail {

namespace {

AttentionTask with_queries(AttentionTask task, const Tensor& queries, const Mask& visible,
                           const Tensor& bias) {
  task.batch = queries.size(0);
  task.count = queries.size(1);
  task.queries = queries.data();
  task.visible = visible.defined() ? visible.data() : nullptr;
  task.mask_for_each_query = visible.defined() && visible.size(1) > 1;
  task.bias = bias.defined() ? bias.data() : nullptr;
  task.bias_by_distance = bias.rank() == 2;
  return task;
}

AttentionTask with_keys(AttentionTask task, const Tensor& keys, const Tensor& values) {
  task.time = keys.size(1);
  task.keys = {keys.size(2), keys.data()};
  task.values = {values.size(2), values.data()};
  return task;
}

// Of all the spans of one key/value head of one sequence.
std::int64_t group_cost(const AttentionTask& task) {
  const int keys = task.window > 0 ? std::min(task.window, task.time) : task.time;
  return (std::int64_t{task.count} * task.group() + 16) * (keys + 16) *
         (task.key_size() + task.value_size() + 32) / 4;
}

// The context. `moments` is null if no gradient is needed.
Tensor attend_to_all(const AttentionTask& task, float* moments) {
  Tensor context = Tensor::uninitialized({task.batch, task.count, task.heads * task.value_size()});
  float* out = context.mutable_data();
  if (context.numel() == 0) return context;
  if (task.count == 1 && task.dropout == 0 && moments == nullptr) {
    attend_one_step(task, out);
    return context;
  }
  const int spans = span_count(task), groups = task.batch * task.key_value_heads;
  parallel_for(groups * spans, group_cost(task) / spans, [&](int begin, int end) {
    for (int item = begin; item < end; ++item) {
      // Under a causal mask later spans have more keys, so early and late ones take turns.
      const int group = item / spans, turn = item % spans;
      const int index = turn % 2 == 0 ? turn / 2 : spans - 1 - turn / 2;
      attend_span(task, {group / task.key_value_heads, group % task.key_value_heads, index}, out,
                  moments);
    }
  });
  return context;
}

// No two threads may add to one number, or the order of the sum would vary from run to run. So a
// job is one key/value head of one sequence, or of every sequence if they share a bias. If that
// leaves threads idle, a head's spans are dealt out to several jobs. Each then has gradients of its
// own for the keys, the values and a bias by distance, which `+=` adds up at the end.
void attend_to_all_backward(const AttentionTask& task, const SpanGradients& given, Gradients& dx) {
  const int rows_each = dx[3].wanted() ? task.batch : 1, spans = span_count(task);
  const int groups = task.batch / rows_each * task.key_value_heads, threads = thread_count();
  constexpr int most_copies = 16;
  const int copies = groups >= 4 * threads
                         ? 1
                         : std::min({threads / std::gcd(groups, threads), spans, most_copies});

  struct Partial {
    Tensor sums;
    float* data = nullptr;
    std::ptrdiff_t stride = 0;  // from one copy to the next
    float* operator[](int copy) const { return data != nullptr ? data + copy * stride : nullptr; }
  };
  const auto partial = [&](int input, const Shape& shape, int count) -> Partial {
    if (!dx[input].wanted()) return {};
    Tensor sums = zeros(count > 1 ? shape.inserted(0, count) : shape);
    return {sums, sums.mutable_data(), count > 1 ? shape.numel() : 0};
  };
  Partial dq = partial(0, {task.batch, task.count, task.heads * task.key_size()}, 1);
  Partial dk = partial(1, {task.batch, task.time, task.keys.width}, copies);
  Partial dv = partial(2, {task.batch, task.time, task.values.width}, copies);
  Partial dbias = task.bias_by_distance
                      ? partial(3, {task.heads, task.count + task.time - 1}, copies)
                      : partial(3, {task.heads, task.count, task.time}, 1);

  parallel_for(groups * copies, 3 * group_cost(task) * rows_each / copies, [&](int begin, int end) {
    for (int job = begin; job < end; ++job) {
      const int copy = job % copies, shared = job / copies % task.key_value_heads;
      const int first_row = job / copies / task.key_value_heads * rows_each;
      const SpanGradients g{given.context, given.moments, given.dcontext, dq[0],
                            dk[copy],      dv[copy],      dbias[copy]};
      for (int row = first_row; row < first_row + rows_each; ++row) {
        for (int index = copy; index < spans; index += copies) {
          attend_span_backward(task, {row, shared, index}, g);
        }
      }
    }
  });
  int input = 0;
  for (Partial* each : {&dq, &dk, &dv, &dbias}) dx[input++] += std::move(each->sums);
}

}  // namespace

Tensor fused_tiled_attention(const AttentionTask& task, const Tensor& queries, const Tensor& keys,
                             const Tensor& values, const Mask& visible, const Tensor& bias) {
  const bool learning = needs_gradient({queries, keys, values, bias});
  Tensor moments;
  if (learning) moments = Tensor::uninitialized({queries.size(0), queries.size(1), task.heads, 2});
  const Tensor context =
      attend_to_all(with_queries(with_keys(task, keys, values), queries, visible, bias),
                    learning ? moments.mutable_data() : nullptr);

  auto backward = [task, moments, visible = learning ? visible : Mask(), queries = Saved(queries),
                   keys = Saved(keys), values = Saved(values), bias = Saved(bias),
                   context = Saved(context)](const Tensor& dy, Gradients& dx) {
    if (dy.numel() == 0) return;
    attend_to_all_backward(with_queries(with_keys(task, keys, values), queries, visible, bias),
                           {context->data(), moments.data(), dy.data()}, dx);
  };
  return record("tiled_attention", context, {queries, keys, values, bias}, std::move(backward));
}

Tensor fused_cached_attention(const AttentionTask& task, const Tensor& queries, const Mask& visible,
                              const Tensor& bias) {
  // Nothing needs a gradient, but a Profile and CheckNan still see the operation.
  return record("tiled_attention",
                attend_to_all(with_queries(task, queries, visible, bias), nullptr), {queries, bias},
                [](const Tensor& /*dy*/, Gradients& /*dx*/) {});
}

}  // namespace heed::detail
