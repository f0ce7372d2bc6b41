#pragma once

#include "autograd/array.hpp"
#include "autograd/tensor.hpp"

namespace heed {

// Element by element, with broadcasting.
Mask operator<(const Tensor& a, const Tensor& b);
Mask operator<=(const Tensor& a, const Tensor& b);
Mask operator>(const Tensor& a, const Tensor& b);
Mask operator>=(const Tensor& a, const Tensor& b);
Mask operator==(const Tensor& a, const Tensor& b);
Mask operator!=(const Tensor& a, const Tensor& b);

Mask operator<(const Tensor& a, float b);
Mask operator<=(const Tensor& a, float b);
Mask operator>(const Tensor& a, float b);
Mask operator>=(const Tensor& a, float b);
Mask operator==(const Tensor& a, float b);
Mask operator!=(const Tensor& a, float b);

// `a` where the condition holds and `b` elsewhere. All three broadcast.
Tensor where(const Mask& condition, const Tensor& a, const Tensor& b);
Tensor where(const Mask& condition, const Tensor& a, float b);
Tensor where(const Mask& condition, float a, const Tensor& b);
Tensor where(const Mask& condition, float a, float b);

// The larger or smaller of each pair. On a tie the gradient goes to `a`.
Tensor maximum(const Tensor& a, const Tensor& b);
Tensor minimum(const Tensor& a, const Tensor& b);
Tensor maximum(const Tensor& a, float b);
Tensor minimum(const Tensor& a, float b);

}  // namespace heed
