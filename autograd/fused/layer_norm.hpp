#pragma once

#include "autograd/tensor.hpp"

namespace heed::detail {

// x [..., n], weight and bias [n]. Its twin is in nn/layer_norm.cpp.
// With an undefined bias it is RMS norm, whose twin is in nn/rms_norm.cpp.
Tensor fused_layer_norm(const Tensor& x, const Tensor& weight, const Tensor& bias, float epsilon);

}  // namespace heed::detail
