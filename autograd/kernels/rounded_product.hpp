#pragma once

#include "autograd/kernels/rounded_panels.hpp"

namespace heed::detail {

// c = a b on one thread, for so many columns of b, from the start of a strip of its panels. It
// rounds a as it goes. The twin is in autograd/rounding.cpp.
void multiply_rounded(const Matrix& a, const float* panels, Precision precision, int columns,
                      const Product& c);

// If not, a product in bfloat16 leaves `a` as it is.
bool multiplies_bfloat16();

}  // namespace heed::detail
