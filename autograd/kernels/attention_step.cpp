#include "autograd/kernels/attention_step.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "autograd/kernels/parallel.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "autograd/kernels/attention_step.cpp"
#include <hwy/foreach_target.h>

#include "autograd/kernels/simd.hpp"

HWY_BEFORE_NAMESPACE();
namespace heed::detail::HWY_NAMESPACE {

// All the heads read so many keys before any goes on, so only a group's first waits for memory.
constexpr int step_block = 32;

// scores[j] = query · keys[j], four keys at a time. The last key is repeated to make up a four.
HWY_INLINE void dot_with_keys(const float* query, const Matrix& keys, float* scores) {
  for (int j = 0; j < keys.rows; j += 4) {
    const float* rows[4];
    Vector sums[4];
    for (int i = 0; i < 4; ++i) {
      rows[i] = keys.at(std::min(j + i, keys.rows - 1), 0);
      sums[i] = all(0);
    }
    for_each_vector(keys.columns, [&](auto at) HWY_ATTR {
      const Vector q = at.load(query);
      for (int i = 0; i < 4; ++i) sums[i] = hn::MulAdd(q, at.load(rows[i]), sums[i]);
    });
    for (int i = 0; i < 4; ++i) scores[j + i] = sum_of(sums[i]);
  }
}

// sums = shrink sums + Σ weights[j] values[j]
HWY_INLINE void add_values(const float* weights, const Matrix& values, float shrink, float* sums) {
  for_each_vector(values.columns, [&](auto at) HWY_ATTR {
    Vector parts[4] = {at.load(sums) * all(shrink), all(0), all(0), all(0)};
    const auto add = [&](int j, Vector& sum) HWY_ATTR {
      sum = hn::MulAdd(all(weights[j]), at.load(values.at(j, 0)), sum);
    };
    int j = 0;
    for (; j + 4 <= values.rows; j += 4) {
      for (int i = 0; i < 4; ++i) add(j + i, parts[i]);
    }
    for (; j < values.rows; ++j) add(j, parts[0]);
    at.store(sums, (parts[0] + parts[1]) + (parts[2] + parts[3]));
  });
}

// The online softmax over keys `begin` to end - 1 of one sequence. For each head, `found` gets the
// largest score m, then Σ exp(score - m), then Σ exp(score - m) value.
void attend_to_range(const AttentionTask& task, int row, int begin, int end, float* found) {
  const int d = task.key_size(), v = task.value_size(), group = task.group();
  std::fill_n(found, task.heads * (2 + v), 0.0F);
  for (int head = 0; head < task.heads; ++head) found[head * (2 + v)] = no_maximum;

  HWY_ALIGN float scores[step_block];
  for (int first = begin; first < end; first += step_block) {
    const int n = std::min(step_block, end - first);
    for (int shared = 0; shared < task.key_value_heads; ++shared) {
      const Matrix keys = task.head_of(task.keys, row, shared).some_rows(first, n);
      const Matrix values = task.head_of(task.values, row, shared).some_rows(first, n);
      for (int head = shared * group; head < (shared + 1) * group; ++head) {
        dot_with_keys(task.queries + (row * task.heads + head) * d, keys, scores);
        for_each_vector(
            n, [&](auto at) HWY_ATTR { at.store(scores, at.load(scores) * all(task.scale)); });
        for (int j = 0; task.bias != nullptr && j < n; ++j) {
          scores[j] = biased(scores[j], task.bias[task.bias_row(head, 0) + first + j]);
        }
        for (int j = 0; task.visible != nullptr && j < n; ++j) {
          if (task.mask_row(row, 0)[first + j] == 0) scores[j] = hidden_score;
        }

        float* own = found + head * (2 + v);
        Vector most = all(own[0]);
        for_each_vector(n, [&](auto at) HWY_ATTR {
          most = hn::Max(most, at.pad(at.load(scores), hidden_score));
        });
        most = hn::MaxOfLanes(floats, most);
        const float shrink = hn::GetLane(exp_of_negative(all(own[0]) - most));
        own[0] = hn::GetLane(most);
        own[1] = own[1] * shrink + sum_over(n, [&](auto at) HWY_ATTR {
                   const Vector weight = at.pad(exp_of_negative(at.load(scores) - most), 0);
                   Whole{at.index}.store(scores, weight);
                   return weight;
                 });
        add_values(scores, values, shrink, own + 2);
      }
    }
  }
}

// Joins what the `parts` ranges of one sequence found into its context [heads, value_size].
void join_ranges(const AttentionTask& task, float* found, int parts, float* context) {
  const int v = task.value_size(), each = task.heads * (2 + v);
  for (int head = 0; head < task.heads; ++head) {
    float* own = found + head * (2 + v);
    for (int part = 1; part < parts; ++part) {
      const float* next = own + part * each;
      const float most = std::max(own[0], next[0]);
      const Vector a = exp_of_negative(all(own[0] - most)),
                   b = exp_of_negative(all(next[0] - most));
      own[0] = most;
      for_each_vector(
          1, 2 + v, [&](auto at) HWY_ATTR { at.store(own, at.load(own) * a + at.load(next) * b); });
    }
    const Vector share = all(own[1] == 0 ? 0 : 1 / own[1]);  // 0 if the query saw no key
    for_each_vector(
        v, [&](auto at) HWY_ATTR { at.store(context + head * v, at.load(own + 2) * share); });
  }
}

}  // namespace heed::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace heed::detail {

HWY_EXPORT(attend_to_range);
HWY_EXPORT(join_ranges);

// Threads take whole sequences if there are enough, and otherwise ranges of a sequence's keys. A
// range is contiguous in memory, and any number of heads shares out evenly.
void attend_one_step(const AttentionTask& task, float* context) {
  const int first = task.first_key(0), keys = task.end_key(0) - first;
  const int width = task.heads * task.value_size(), each = width + 2 * task.heads;
  const std::int64_t key_cost = std::int64_t{task.heads} * (task.key_size() + task.value_size());
  if (flop_counter != nullptr) *flop_counter += 2 * key_cost * keys * task.batch;

  const int wanted = parallel_parts(keys, key_cost * task.batch, 256);
  const int parts = (wanted + task.batch - 1) / task.batch;  // of each sequence
  const Buffer found(static_cast<std::size_t>(task.batch) * parts * each);
  const auto boundary = [&](std::int64_t part) {
    return first + static_cast<int>(keys * part / parts);
  };
  const auto join = [&](int row) {
    HWY_DYNAMIC_DISPATCH(join_ranges)
    (task, found.data() + row * parts * each, parts, context + row * width);
  };
  parallel_for(task.batch * parts, key_cost * (keys / parts + 4), [&](int begin, int end) {
    for (int item = begin; item < end; ++item) {
      const int row = item / parts, part = item % parts;
      HWY_DYNAMIC_DISPATCH(attend_to_range)
      (task, row, boundary(part), boundary(part + 1), found.data() + item * each);
      if (parts == 1) join(row);
    }
  });
  for (int row = 0; parts > 1 && row < task.batch; ++row) join(row);
}

}  // namespace heed::detail
#endif
