#pragma once

#include "autograd/tensor.hpp"

namespace heed {

// Element by element. NaN stays NaN.
Tensor rsqrt(const Tensor& x);  // 1 / √x
Tensor erf(const Tensor& x);    // the error function
Tensor silu(const Tensor& x);   // x σ(x), also known as swish

}  // namespace heed
