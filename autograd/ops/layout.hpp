#pragma once

#include <vector>

#include "autograd/ops/reduce.hpp"
#include "autograd/tensor.hpp"

namespace heed {

// Dimensions `first` to `last` as one, sharing x's values: flatten(x, 1) is [B, everything else].
Tensor flatten(const Tensor& x, int first = 0, int last = -1);

// x with `value` around it. As in PyTorch, the amounts come in pairs, before and after, starting
// from the last dimension: {left, right, top, bottom}. A negative amount removes entries.
Tensor pad(const Tensor& x, const std::vector<int>& amounts, float value = 0);

// x in reverse order along one dimension, or along several.
Tensor flip(const Tensor& x, int dim);
Tensor flip(const Tensor& x, const detail::Dimensions& dims);

// The lower or upper triangle of each matrix in x [..., rows, columns], with zeros elsewhere.
// Its edge is the main diagonal, moved `diagonal` columns to the right.
Tensor tril(const Tensor& x, int diagonal = 0);
Tensor triu(const Tensor& x, int diagonal = 0);

}  // namespace heed
