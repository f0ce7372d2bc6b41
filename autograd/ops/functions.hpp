#pragma once

#include "autograd/tensor.hpp"

namespace heed {

// Element by element. NaN stays NaN.
Tensor exp(const Tensor& x);
Tensor log(const Tensor& x);
Tensor sqrt(const Tensor& x);
Tensor square(const Tensor& x);
Tensor pow(const Tensor& x, float exponent);
Tensor abs(const Tensor& x);
Tensor clamp(const Tensor& x, float low, float high);
Tensor sin(const Tensor& x);
Tensor cos(const Tensor& x);
Tensor tanh(const Tensor& x);
Tensor sigmoid(const Tensor& x);
Tensor softplus(const Tensor& x);  // log(1 + exp(x))
Tensor relu(const Tensor& x);
Tensor gelu(const Tensor& x);       // x Φ(x), with the exact Φ rather than its tanh approximation
Tensor gelu_tanh(const Tensor& x);  // with that approximation, as in GPT-2 and T5

}  // namespace heed
