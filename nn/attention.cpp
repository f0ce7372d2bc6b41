#include "nn/attention.hpp"

#include "autograd/node.hpp"
#include "autograd/ops/rearrange.hpp"
#include "nn/masks.hpp"

namespace heed {

using detail::fail;

namespace {

thread_local AttentionRecorder* current_recorder = nullptr;

}  // namespace

Memory Attention::prepare(const Tensor& keys, const Tensor& values, const Mask& visible) const {
  return call([&] {
    if (keys.rank() != 3 || values.rank() != 3 ||
        keys.shape().without(2) != values.shape().without(2)) {
      fail("Attention: expected keys and values [batch, time, size], got {} and {}", keys.shape(),
           values.shape());
    }
    return project({keys, values, detail::attention_mask("Attention", visible, keys.shape())});
  });
}

Memory Attention::prepare(const Tensor& values, const Mask& visible) const {
  return prepare(values, values, visible);
}

Attended Attention::operator()(const Tensor& queries, const Memory& memory) const {
  return call([&] { return attend_in_any_form(queries, memory); });
}

// attend() sees one form of input: queries [B, Q, H], with a row for each sequence of the memory.
// This brings the other forms to that one, and gives the results the caller's form again:
//
//   queries [B, H]             are one query each:  [B, 1, H]
//   queries [B * n, each, H]   are n groups each:   [B, n * each, H]
//
// The second is how a beam's n hypotheses read one source without n copies of its keys and values.
Attended Attention::attend_in_any_form(const Tensor& queries, const Memory& memory) const {
  const Tensor& keys = memory.keys;
  if (keys.rank() != 3 || memory.values.rank() != 3 ||
      keys.shape().without(2) != memory.values.shape().without(2)) {
    fail("Attention: a memory with keys {} and values {} did not come from prepare()", keys.shape(),
         memory.values.shape());
  }
  const int batch = keys.size(0), time = keys.size(1);
  if (memory.visible.rank() != 3 || memory.visible.size(0) != batch) {  // not from prepare()
    const Mask visible = detail::attention_mask("Attention", memory.visible, keys.shape());
    return attend_in_any_form(queries, {keys, memory.values, visible});
  }
  if ((queries.rank() != 2 && queries.rank() != 3) ||
      (batch == 0 ? queries.size(0) : queries.size(0) % batch) != 0) {
    fail("Attention: queries of shape {} do not fit keys of shape {}", queries.shape(),
         keys.shape());
  }

  // Rows that share a sequence become more queries of that sequence.
  const int group = batch == 0 ? 1 : queries.size(0) / batch,
            each = queries.rank() == 3 ? queries.size(1) : 1;
  const Shape& mask = memory.visible.shape();
  if (mask != Shape{batch, 1, time} && mask != Shape{batch, group * each, time}) {
    fail("Attention: a mask of shape {} does not fit queries {} and keys {}", mask, queries.shape(),
         keys.shape());
  }
  auto [context, weights] =
      attend(reshape(queries, {batch, group * each, queries.size(-1)}), memory);
  if (context.rank() != 3 || (weights.rank() != 3 && weights.rank() != 4) ||
      context.shape().without(2) != Shape{batch, group * each} || weights.size(0) != batch ||
      weights.size(-2) != group * each || weights.size(-1) != time) {
    fail(
        "Attention: attend() must give context [{0}, {1}, size] and weights [{0}, {1}, {2}], got "
        "{3} and {4}",
        batch, group * each, time, context.shape(), weights.shape());
  }

  // Back into the caller's rows. A reshape is enough, unless heads lie between the batch and the
  // groups: [B, heads, group, each, T] must become [B, group, heads, each, T].
  const int rows = queries.size(0), heads = weights.rank() == 4 ? weights.size(1) : 1;
  Shape shape = weights.shape().with(0, rows).with(-2, each);
  if (group > 1 && heads > 1) {
    weights = transpose(reshape(weights, {batch, heads, group, each * time}), 1, 2);
  }
  if (detail::Recording::on()) {
    detail::Recording::add(reshape(weights.detach(), {rows, heads, each, time}), keys);
  }
  if (queries.rank() == 2) shape = shape.without(-2);
  return {reshape(context, queries.shape().with(-1, context.size(2))),
          detail::alias(weights, shape)};
}

Tensor Attention::attend_in_tiles(const Tensor& /*queries*/,
                                  const detail::TiledKeys& /*keys*/) const {
  fail("Attention: this layer has no tiled form");
}

bool detail::Recording::on() { return current_recorder != nullptr && observed(); }

void detail::Recording::add(const Tensor& weights, const Tensor& keys) {
  if (!on()) return;
  const Module& model = current_recorder->model_;
  const std::string name = running_module != nullptr ? name_within(model, running_module) : "";
  current_recorder->calls.push_back({name, weights.detach(), keys.detach()});
}

Tensor detail::through_heads_hook(const Tensor& context, int heads) {
  if (!is_hooked(running_module, "heads")) return context;
  const Shape& shape = context.shape();
  const Tensor apart = reshape(context, {shape[0], shape[1], heads, shape[2] / heads});
  return reshape(run_hooks(running_module, "heads", apart), shape);
}

void detail::check_sequences(const char* name, const Tensor& a, const Mask& in_a, const Tensor& b,
                             const Mask& in_b) {
  const auto fits = [](const Tensor& x, const Mask& mask) {
    return x.rank() == 3 && x.size(1) > 0 &&
           (!mask.defined() || mask.shape() == x.shape().without(2));
  };
  if (!fits(a, in_a) || !fits(b, in_b) || a.shape().without(1) != b.shape().without(1)) {
    fail(
        "{}: expected two sequences [batch, time, size] with masks [batch, time], got {} with {} "
        "and {} with {}",
        name, a.shape(), in_a.shape(), b.shape(), in_b.shape());
  }
  check_padding_mask(name, in_a, a);
  check_padding_mask(name, in_b, b);
}

AttentionRecorder::AttentionRecorder(const Module& model)
    : model_(model), current_(current_recorder, this) {}

}  // namespace heed
