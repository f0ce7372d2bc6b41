#pragma once

#include <vector>

#include "autograd/array.hpp"
#include "autograd/tensor.hpp"

namespace heed::detail {

// softmax(scale Q Kᵀ + bias) V for each head, read in place with no transposes.
// queries [B, Q, heads * dk], keys [B, T, heads * dk], values [B, T, heads * dv],
// visible [B, 1 or Q, T], bias [heads, Q, T] or undefined
// -> {context [B, Q, heads * dv], weights [B, heads, Q, T]}.
// Its twin is in nn/dot_attention.cpp.
std::vector<Tensor> fused_dot_attention(const Tensor& queries, const Tensor& keys,
                                        const Tensor& values, const Mask& visible, int heads,
                                        float scale, const Tensor& bias);

}  // namespace heed::detail
