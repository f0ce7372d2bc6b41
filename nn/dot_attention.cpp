#include "nn/dot_attention.hpp"

#include <cmath>

#include "autograd/fused/dot_attention.hpp"
#include "autograd/node.hpp"
#include "autograd/ops.hpp"
#include "nn/masks.hpp"

namespace heed {

namespace {

// The readable twin. The fused operation runs by default, unless weights are being dropped out or
// hooked.
Attended reference_dot_attention(const Tensor& queries, const Memory& memory,
                                 const DotAttentionOptions& options) {
  const auto split_heads =
      [heads = options.heads](const Tensor& x) {  // [B, T, heads * d] -> [B, heads, T, d]
        return transpose(reshape(x, {x.size(0), x.size(1), heads, x.size(2) / heads}), 1, 2);
      };
  Tensor scores =
      options.scale * matmul(split_heads(queries), split_heads(memory.keys), {.transpose_b = true});
  if (options.bias.defined()) scores = scores + options.bias;
  Tensor weights = dropout(softmax(scores, unsqueeze(memory.visible, 1)), options.dropout);
  weights = detail::run_hooks(detail::running_module, "weights", weights);
  Tensor context = transpose(matmul(weights, split_heads(memory.values)), 1, 2);
  return {reshape(context, queries.shape().with(2, memory.values.size(2))), weights};
}

Attended one_head(const Tensor& queries, const Memory& memory, float scale) {
  auto [context, weights] = dot_attention(queries, memory, {.scale = scale});
  return {context, detail::alias(weights, weights.shape().without(1))};
}

}  // namespace

Attended dot_attention(const Tensor& queries, const Memory& memory,
                       const DotAttentionOptions& options) {
  const auto& [keys, values, visible] = memory;
  const int heads = detail::positive(options.heads, "dot attention", "heads");
  if (queries.rank() != 3 || keys.rank() != 3 || values.rank() != 3 ||
      queries.shape().without(1) != keys.shape().without(1) ||
      keys.shape().without(2) != values.shape().without(2) || queries.size(2) % heads != 0 ||
      values.size(2) % heads != 0) {
    detail::fail("dot attention: queries {} do not fit keys {} and values {}", queries.shape(),
                 keys.shape(), values.shape());
  }
  const Shape scores{queries.size(0), queries.size(1), keys.size(1)};
  if (visible.rank() != 3 || visible.size(0) != scores[0]) {  // not from prepare()
    const Mask for_each_sequence = detail::attention_mask("dot attention", visible, keys.shape());
    return dot_attention(queries, {keys, values, for_each_sequence}, options);
  }
  if ((visible.shape() != scores && visible.shape() != scores.with(1, 1)) ||
      (options.bias.defined() && options.bias.shape() != scores.with(0, heads))) {
    detail::fail("dot attention: a mask {} or a bias {} does not fit scores {} in {} heads",
                 visible.shape(), options.bias.shape(), scores, heads);
  }
  if (!(options.scale > 0)) {
    detail::fail("dot attention: the scale must be positive, got {}", options.scale);
  }
  if (using_reference() || (options.dropout != 0 && training_random() != nullptr) ||
      detail::is_hooked(detail::running_module, "weights")) {
    const auto [context, weights] = reference_dot_attention(queries, memory, options);
    return {detail::through_heads_hook(context, heads), weights};
  }
  const std::vector<Tensor> results = detail::fused_dot_attention(
      queries, keys, values, visible, heads, options.scale, options.bias);
  return {detail::through_heads_hook(results[0], heads), results[1]};
}

Attended DotAttention::attend(const Tensor& queries, const Memory& memory) const {
  return one_head(queries, memory, 1);
}

GeneralAttention::GeneralAttention(int query_size, int key_size)
    : key(child("key", Linear(key_size, query_size, {.bias = false}))) {}

Memory GeneralAttention::project(Memory memory) const {
  memory.keys = key(memory.keys);
  return memory;
}

Attended ScaledDotAttention::attend(const Tensor& queries, const Memory& memory) const {
  return one_head(queries, memory, 1 / std::sqrt(static_cast<float>(queries.size(2))));
}

}  // namespace heed
