#pragma once

#include "autograd/kernels/matrix.hpp"

namespace heed::detail {

// heed's own matrix product, on one thread. The right-hand side is cut into panels: strips of
// panel_width() columns, each stored row by row. The last may not be full.

int panel_width();

// Writes all of b's panels, one after another.
void pack_panels(const Matrix& b, float* panels);
// to[i * stride + j] = x(i, j)
void copy_rows(const Matrix& x, float* to, int stride);

// c = a b, from b's panels or from b itself.
void multiply_panels(const Matrix& a, const float* panels, int columns, const Product& c);
void multiply_unpacked(const Matrix& a, const Matrix& b, const Product& c);
// The same for a b that is too large for the caches. It is read from memory once.
void multiply_streaming(const Matrix& a, const Matrix& b, const Product& c);

}  // namespace heed::detail
