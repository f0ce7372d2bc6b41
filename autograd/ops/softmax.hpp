#pragma once

#include "autograd/array.hpp"
#include "autograd/tensor.hpp"

namespace heed {

// exp(x) / Σ exp(x) along `dim`, and its logarithm. Neither overflows.
Tensor softmax(const Tensor& x, int dim = -1);
Tensor log_softmax(const Tensor& x, int dim = -1);

// The same over only the `visible` entries, which broadcasts to x's shape. The others get weight
// 0 (log weight -inf) and no gradient, even when that leaves none.
Tensor softmax(const Tensor& x, const Mask& visible, int dim = -1);
Tensor log_softmax(const Tensor& x, const Mask& visible, int dim = -1);

}  // namespace heed
