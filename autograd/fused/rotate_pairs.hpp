#pragma once

#include "autograd/tensor.hpp"

namespace heed::detail {

// In each head of x [B, T, heads * d], rotates features i and i + d/2 by the angle whose cosine and
// sine are entry i of `cos` and `sin` [B or 1, T, 1, d / 2]. Its twin is in nn/rope.cpp.
Tensor fused_rotate_pairs(const Tensor& x, const Tensor& cos, const Tensor& sin);

}  // namespace heed::detail
