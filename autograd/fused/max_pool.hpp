#pragma once

#include "autograd/tensor.hpp"
#include "autograd/windows.hpp"

namespace heed::detail {

// Each window's largest element, without padding: x [B, C, height, width] -> [B, C, rows, columns].
// Its twin is in ops/pool2d.cpp.
Tensor fused_max_pool(const Tensor& x, const Windows& windows);

}  // namespace heed::detail
