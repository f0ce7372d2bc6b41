#pragma once

#include "autograd/array.hpp"
#include "autograd/ops/reduce.hpp"
#include "autograd/random.hpp"
#include "autograd/tensor.hpp"

namespace heed {

// The variance Σ (x - mean)² / (n - correction): of all elements, along one dimension, or over
// several. As in PyTorch, the default is the unbiased estimate. Layer norm's has correction 0.
Tensor var(const Tensor& x);
Tensor var(const Tensor& x, int dim, bool keep_dim = false, int correction = 1);
Tensor var(const Tensor& x, const detail::Dimensions& dims, bool keep_dim = false,
           int correction = 1);

// Running sums along `dim`: y[i] = x[0] + ... + x[i].
Tensor cumsum(const Tensor& x, int dim);

// One draw from softmax(row) for each row: logits [..., classes] -> [...]. Divide the logits by a
// temperature first, and set those that must not be drawn to -inf.
Ids sample_logits(const Tensor& logits, Random& random = default_random());

}  // namespace heed
