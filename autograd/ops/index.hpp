#pragma once

#include "autograd/array.hpp"
#include "autograd/tensor.hpp"

namespace heed {

// Rows of a table: table [V, D], ids [...] -> [..., D].
Tensor embedding(const Tensor& table, const Ids& ids);

// The entries `indices` [N] of one dimension, in that order. They may repeat.
Tensor index_select(const Tensor& x, int dim, const Ids& indices);

// One element for each index: along dimension 1, y[i, j] = x[i, indices[i, j]].
// `indices` has x's shape except along `dim`.
Tensor gather(const Tensor& x, int dim, const Ids& indices);

// The reverse: along dimension 1, y = x, and then y[i, indices[i, j]] += values[i, j].
// `values` has the shape of `indices`.
Tensor scatter_add(const Tensor& x, int dim, const Ids& indices, const Tensor& values);

}  // namespace heed
