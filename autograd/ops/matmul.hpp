#pragma once

#include "autograd/tensor.hpp"

namespace heed {

struct MatmulOptions {
  bool transpose_a = false;  // swap the last two dimensions, at no cost
  bool transpose_b = false;
};

// [..., M, K] @ [..., K, N] -> [..., M, N]. As in NumPy, the leading dimensions broadcast and a
// vector counts as one row on the left or one column on the right.
Tensor matmul(const Tensor& a, const Tensor& b, const MatmulOptions& options = {});

// x Wᵀ + b: x [..., in], weight [out, in], bias [out] or undefined -> [..., out].
// Faster than matmul when the same weight is used again.
Tensor linear(const Tensor& x, const Tensor& weight, const Tensor& bias = {});

namespace detail {
// Outputs first to first + count - 1 of linear(), without computing the others.
Tensor linear_part(const Tensor& x, const Tensor& weight, const Tensor& bias, int first, int count);
}  // namespace detail

}  // namespace heed
