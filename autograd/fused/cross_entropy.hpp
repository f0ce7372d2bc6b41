#pragma once

#include "autograd/array.hpp"
#include "autograd/tensor.hpp"

namespace heed::detail {

// The summed cross-entropy of rows of logits [N, V] against targets [N], which have been checked.
// The twins are in nn/losses.cpp.
Tensor fused_cross_entropy(const Tensor& logits, const Ids& targets, float smoothing);

// The same for the logits linear(features [N, D], weight [V, D], bias [V] or undefined).
Tensor fused_linear_cross_entropy(const Tensor& features, const Tensor& weight, const Tensor& bias,
                                  const Ids& targets, float smoothing);

}  // namespace heed::detail
