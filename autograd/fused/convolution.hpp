#pragma once

#include "autograd/tensor.hpp"
#include "autograd/windows.hpp"

namespace heed::detail {

// A convolution without padding: x [B, C, height, width], weight [O, C / groups, kernel height,
// kernel width], bias [O] or undefined -> [B, O, rows, columns]. The caller checks the shapes.
// Its twin is in ops/convolution.cpp.
Tensor fused_convolution(const Tensor& x, const Tensor& weight, const Tensor& bias,
                         const Windows& windows, int groups);

}  // namespace heed::detail
