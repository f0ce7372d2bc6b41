#pragma once

#include <vector>

#include "autograd/kernels/matrix.hpp"
#include "autograd/kernels/precision.hpp"

// The readable twin of the products in bfloat16 and int8: round, then multiply in float32.

namespace heed::detail {

// x's values, row by row, as they are after rounding. The blocks of int8 lie along the rows.
std::vector<float> rounded_rows(const Matrix& x, Precision precision);

// c = a b, where a holds activations and b weights.
void round_and_multiply(const Matrix& a, const Matrix& b, Precision precision, const Product& c);

}  // namespace heed::detail
