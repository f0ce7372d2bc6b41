#include "autograd/ops/arithmetic.hpp"

#include <functional>
#include <span>

#include "autograd/broadcast.hpp"
#include "autograd/graph.hpp"
#include "autograd/ops/create.hpp"

namespace heed {

// `dx[i] +=` sums over the dimensions along which input i was broadcast, so no rule here has to.
// Where record() is given two rules, the second is for second derivatives: see graph.hpp.

using detail::operand;
using detail::record_linear;
using detail::zip_with;

Tensor operator+(const Tensor& a, const Tensor& b) {
  return record_linear("add", zip_with("add", a, b, std::plus()), {a, b},
                       [](const Tensor& dy, Gradients& dx) {
                         dx[0] += dy;
                         dx[1] += dy;
                       });
}

Tensor operator-(const Tensor& a, const Tensor& b) {
  Tensor y = zip_with("subtract", a, b, std::minus());
  return record_linear("subtract", y, {a, b}, [](const Tensor& dy, Gradients& dx) {
    dx[0] += dy;
    if (dx[1].wanted()) dx[1] += -dy;
  });
}

Tensor operator*(const Tensor& a, const Tensor& b) {
  Tensor y = zip_with("multiply", a, b, std::multiplies());
  return record(
      "multiply", y, {a, b},
      [a = Saved(a), b = Saved(b)](const Tensor& dy, Gradients& dx) {
        if (dx[0].wanted()) dx[0] += dy * b;
        if (dx[1].wanted()) dx[1] += dy * a;
      },
      [](std::span<const Tensor> x, const Tensor& /*y*/, const Tensor& dy, Gradients& dx) {
        if (dx[0].wanted()) dx[0] += dy * x[1];
        if (dx[1].wanted()) dx[1] += dy * x[0];
      });
}

Tensor operator/(const Tensor& a, const Tensor& b) {
  Tensor y = zip_with("divide", a, b, std::divides());
  return record(
      "divide", y, {a, b},
      [b = Saved(b), y = Saved(y)](const Tensor& dy, Gradients& dx) {
        if (dx[0].wanted()) dx[0] += dy / b;
        if (dx[1].wanted()) dx[1] += -(dy * y / b);
      },
      [](std::span<const Tensor> x, const Tensor& y, const Tensor& dy, Gradients& dx) {
        if (dx[0].wanted()) dx[0] += dy / x[1];
        if (dx[1].wanted()) dx[1] += -(dy * y / x[1]);
      });
}

Tensor operator+(const Tensor& a, float b) {
  Tensor y = elementwise(operand("add", a), [b](float v) { return v + b; });
  return record_linear("add", y, {a}, [](const Tensor& dy, Gradients& dx) { dx[0] += dy; });
}

Tensor operator-(float a, const Tensor& b) {
  Tensor y = elementwise(operand("subtract", b), [a](float v) { return a - v; });
  return record_linear("subtract", y, {b}, [](const Tensor& dy, Gradients& dx) { dx[0] += -dy; });
}

Tensor operator*(const Tensor& a, float b) {
  Tensor y = elementwise(operand("multiply", a), [b](float v) { return v * b; });
  return record_linear("multiply", y, {a},
                       [b](const Tensor& dy, Gradients& dx) { dx[0] += dy * b; });
}

Tensor operator/(const Tensor& a, float b) {
  Tensor y = elementwise(operand("divide", a), [b](float v) { return v / b; });
  return record_linear("divide", y, {a}, [b](const Tensor& dy, Gradients& dx) { dx[0] += dy / b; });
}

Tensor operator-(const Tensor& x) { return operand("negate", x) * -1; }
Tensor operator+(float a, const Tensor& b) { return b + a; }
Tensor operator-(const Tensor& a, float b) { return operand("subtract", a) + -b; }
Tensor operator*(float a, const Tensor& b) { return b * a; }
Tensor operator/(float a, const Tensor& b) { return scalar(a) / b; }

}  // namespace heed
