#pragma once

#include <iosfwd>
#include <string>
#include <utility>

#include "autograd/array.hpp"
#include "autograd/fallback.hpp"
#include "autograd/tensor.hpp"

// The operators beyond arithmetic and comparison of tensors. Each gives way to a program's own
// definition: see fallback.hpp.

namespace heed::detail {

// The left side of `x += y`. A const handle will do for a parameter that changes in place.
struct Updated {
  Updated(Tensor& x) : tensor(x), variable(&x) {}
  Updated(const Tensor& x) : tensor(x) {}
  Updated(const Tensor&&) = delete;  // a slice is a copy, so a change to it would be lost

  const Tensor& tensor;
  Tensor* variable = nullptr;
};

// Ids, or one whole number.
struct Integers {
  Integers(const Ids& given) : ids(given) {}
  template <std::integral Number>
  Integers(Number number) : ids(Ids::full({}, static_cast<int>(number))) {
    if (ids[0] != static_cast<double>(number)) fail("{} is too large for an id", number);
  }

  Ids ids;
};

struct Printed {
  template <class T>
  Printed(const Array<T>& x) : text(heed::to_string(x)) {}
  Printed(const Shape& shape) : text(heed::to_string(shape)) {}

  std::string text;
};

namespace operators {

// x += y means x = x + y, so other handles on x keep the old values. The exception is a
// hand-written update, `w -= rate * w.grad()` in a NoGrad scope: if x is a parameter, gradients are
// off and the result has x's shape, the parameter itself changes.
const Tensor& operator+=(Updated x, Given<Tensor> y);
const Tensor& operator-=(Updated x, Given<Tensor> y);
const Tensor& operator*=(Updated x, Given<Tensor> y);
const Tensor& operator/=(Updated x, Given<Tensor> y);
const Tensor& operator+=(Updated x, Given<float> y);
const Tensor& operator-=(Updated x, Given<float> y);
const Tensor& operator*=(Updated x, Given<float> y);
const Tensor& operator/=(Updated x, Given<float> y);
const Tensor& operator*=(Updated x, Given<Mask> keep);

// A mask counts as ones and zeros. Mask{} changes nothing.
Tensor operator*(Given<Tensor> x, Given<Mask> keep);
Tensor operator*(Given<Mask> keep, Given<Tensor> x);
Mask operator~(Given<Mask> mask);
Mask operator^(Given<Mask> a, Given<Mask> b);
Mask& operator&=(Assigned<Mask> a, Given<Mask> b);
Mask& operator|=(Assigned<Mask> a, Given<Mask> b);

Mask operator<(Given<float> a, Given<Tensor> b);
Mask operator<=(Given<float> a, Given<Tensor> b);
Mask operator>(Given<float> a, Given<Tensor> b);
Mask operator>=(Given<float> a, Given<Tensor> b);

// Element by element, with broadcasting. A result that overflows is an error. As in Python, a
// remainder has the sign of the divisor.
Ids operator+(const Integers& a, const Integers& b);
Ids operator-(const Integers& a, const Integers& b);
Ids operator*(const Integers& a, const Integers& b);
Ids operator%(const Integers& a, const Integers& b);
Ids& operator+=(Assigned<Ids> a, const Integers& b);
Ids& operator-=(Assigned<Ids> a, const Integers& b);
Ids& operator*=(Assigned<Ids> a, const Integers& b);
Mask operator<(const Integers& a, const Integers& b);
Mask operator<=(const Integers& a, const Integers& b);
Mask operator>(const Integers& a, const Integers& b);
Mask operator>=(const Integers& a, const Integers& b);

}  // namespace operators
}  // namespace heed::detail

namespace heed {

// Ids, a mask or a shape.
std::ostream& operator<<(std::ostream& out, const detail::Printed& value);

}  // namespace heed
