#include "nn/dot_attention.hpp"

#include <cmath>

#include "autograd/fused/dot_attention.hpp"
#include "autograd/ops.hpp"

namespace heed {

namespace {

// The readable twin. The fused operation runs by default, unless weights are being dropped out.
Attended reference_dot_attention(const Tensor& queries, const Memory& memory, int heads,
                                 float scale, float drop) {
  const auto split_heads = [heads](const Tensor& x) {  // [B, T, heads * d] -> [B, heads, T, d]
    return transpose(reshape(x, {x.size(0), x.size(1), heads, x.size(2) / heads}), 1, 2);
  };
  Tensor scores = matmul(split_heads(queries), split_heads(memory.keys), {.transpose_b = true});
  Tensor weights = dropout(softmax(scale * scores, unsqueeze(memory.visible, 1)), drop);
  Tensor context = transpose(matmul(weights, split_heads(memory.values)), 1, 2);
  return {reshape(context, queries.shape().with(2, memory.values.size(2))), weights};
}

Attended one_head(const Tensor& queries, const Memory& memory, float scale) {
  auto [context, weights] = detail::dot_attention(queries, memory, 1, scale);
  return {context, squeeze(weights, 1)};
}

}  // namespace

Attended detail::dot_attention(const Tensor& queries, const Memory& memory, int heads, float scale,
                               float drop) {
  if (queries.size(2) != memory.keys.size(2) || queries.size(2) % heads != 0 ||
      memory.values.size(2) % heads != 0) {
    fail("dot attention: queries {} do not fit keys {} and values {}", queries.shape(),
         memory.keys.shape(), memory.values.shape());
  }
  if (using_reference() || (drop > 0 && training_random() != nullptr)) {
    return reference_dot_attention(queries, memory, heads, scale, drop);
  }
  const std::vector<Tensor> results =
      fused_dot_attention(queries, memory.keys, memory.values, memory.visible, heads, scale);
  return {results[0], results[1]};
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
