#pragma once

#include <vector>

#include "autograd/tensor.hpp"

namespace heed {

// These share x's values.
Tensor reshape(const Tensor& x, const Shape& shape);  // one size may be -1: whatever is left
Tensor unsqueeze(const Tensor& x, int dim);           // adds a dimension of size 1
Tensor squeeze(const Tensor& x, int dim);             // removes one

// These copy, unless there is nothing to do.
Tensor transpose(const Tensor& x, int dim_a = -2, int dim_b = -1);
Tensor permute(const Tensor& x, const std::vector<int>& dims);  // result's i-th is x's dims[i]
Tensor expand(const Tensor& x, const Shape& shape);             // broadcasts x to `shape`

// Slices: `length` entries from `start`, or one entry without its dimension. A negative `start`
// or `index` counts from the end.
Tensor narrow(const Tensor& x, int dim, int start, int length);
Tensor select(const Tensor& x, int dim, int index);

// Joining, along a dimension that the parts have or along a new one.
Tensor concat(const std::vector<Tensor>& parts, int dim);
Tensor stack_along(const std::vector<Tensor>& parts, int dim);

// Their inverses: parts of the given sizes, `count` equal parts, or every entry of a dimension.
std::vector<Tensor> split(const Tensor& x, const std::vector<int>& sizes, int dim);
std::vector<Tensor> chunk(const Tensor& x, int count, int dim);
std::vector<Tensor> unbind(const Tensor& x, int dim);

namespace detail {
// The gradient of narrow(): zeros, `size` long in dimension `dim`, with `part` from `start` on.
Tensor among_zeros(const Tensor& part, int dim, int start, int size);
}  // namespace detail

}  // namespace heed
