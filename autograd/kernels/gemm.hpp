#pragma once

#include "autograd/kernels/matrix.hpp"
#include "autograd/kernels/memory_pool.hpp"

namespace heed::detail {

// The right-hand side of many products, copied once into the order in which panels.hpp reads it.
// OpenBLAS makes such a copy on every call, which takes longer than a small product itself.
struct PackedMatrix {
  explicit PackedMatrix(const Matrix& b);

  int rows, columns;
  int width;  // of a panel
  Buffer panels;
};

// c = a b, on as many threads as pay.
void multiply(const Matrix& a, const Matrix& b, const Product& c);
void multiply(const Matrix& a, const PackedMatrix& b, const Product& c);
// The same for a weight of a large model, which has to come from memory for every product.
void multiply_from_memory(const Matrix& a, const Matrix& b, const Product& c);

// sums[j] += Σ_i x(i, j), for a matrix whose rows are contiguous.
void add_column_sums(const Matrix& x, float* sums);

}  // namespace heed::detail
