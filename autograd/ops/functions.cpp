#include "autograd/ops/functions.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <span>

#include "autograd/broadcast.hpp"
#include "autograd/graph.hpp"
#include "autograd/kernels/vector_math.hpp"
#include "autograd/ops/arithmetic.hpp"
#include "autograd/ops/compare.hpp"
#include "autograd/ops/create.hpp"
#include "autograd/ops/more_functions.hpp"

namespace heed {

namespace {

using detail::Function;
using detail::operand;

Tensor vectorised(Function function, const Tensor& x) {
  Tensor y = Tensor::uninitialized(x.shape());
  detail::apply(function, x.data(), y.mutable_data(), x.numel());
  return y;
}

// hidden ? 0 : value, with no branch. A branch on a sign is mispredicted half the time, and keeps
// the compiler from using vector instructions.
float zero_if(bool hidden, float value) {
  return std::bit_cast<float>(std::bit_cast<std::uint32_t>(value) & (std::uint32_t{hidden} - 1));
}

// Records y = f(x), whose gradient for each element is rule(dy, v). v comes from `kept`: x or y,
// whichever gives the simpler rule. `on_tensors` is the same rule for whole tensors.
template <class Rule, class TensorRule>
Tensor with_rule(const char* name, const Tensor& x, const Tensor& y, const Tensor& kept, Rule rule,
                 TensorRule on_tensors) {
  return record(
      name, y, {x},
      [name, rule, kept = Saved(kept)](const Tensor& dy, Gradients& dx) {
        dx[0] += detail::zip_with(name, dy, kept, rule);
      },
      [on_tensors, keeps_x = &kept == &x](std::span<const Tensor> x, const Tensor& y,
                                          const Tensor& dy, Gradients& dx) {
        dx[0] += on_tensors(dy, keeps_x ? x[0] : y);
      });
}

// Most rules read the same for numbers and for tensors, so one generic lambda is both.
template <class Rule>
Tensor with_rule(const char* name, const Tensor& x, const Tensor& y, const Tensor& kept,
                 Rule rule) {
  return with_rule(name, x, y, kept, rule, rule);
}

// Records y = f(x), whose derivative is the operation `slope`.
Tensor with_slope(const char* name, const Tensor& x, const Tensor& y,
                  Tensor (*slope)(const Tensor&)) {
  return record(
      name, y, {x},
      [slope, x = Saved(x)](const Tensor& dy, Gradients& dx) { dx[0] += dy * slope(x); },
      [slope](std::span<const Tensor> x, const Tensor& /*y*/, const Tensor& dy, Gradients& dx) {
        dx[0] += dy * slope(x[0]);
      });
}

// The slope of x Φ(x) is Φ(x) + x φ(x), and the slope of that is (2 - x²) φ(x).
Tensor gelu_curvature(const Tensor& x) {
  constexpr float peak = std::numbers::inv_sqrtpi_v<float> / std::numbers::sqrt2_v<float>;  // φ(0)
  return (2 - square(x)) * exp(square(x) / -2) * peak;
}

Tensor gelu_slope(const Tensor& x) {
  return with_slope("gelu_slope", x, vectorised(Function::gelu_slope, x), gelu_curvature);
}

// With u = c (x + a x³) and t = tanh(u), the second derivative of x (1 + t) / 2 is
// (1 - t²) (u' + x (u'' / 2 - t u'²)).
Tensor gelu_tanh_curvature(const Tensor& x) {
  constexpr float a = 0.044715F,
                  c = std::numbers::sqrt2_v<float> * std::numbers::inv_sqrtpi_v<float>;
  const Tensor t = tanh(c * x * (1 + a * square(x))), du = c * (1 + 3 * a * square(x));
  return (1 - square(t)) * (du + x * (3 * a * c * x - t * square(du)));
}

Tensor gelu_tanh_slope(const Tensor& x) {
  return with_slope("gelu_tanh_slope", x, vectorised(Function::gelu_tanh_slope, x),
                    gelu_tanh_curvature);
}

Tensor erf_slope(const Tensor& x) {
  return exp(-square(x)) * (2 * std::numbers::inv_sqrtpi_v<float>);
}

// With s = σ(x), the slope of x s is s + x s (1 - s), and the slope of that is as follows.
Tensor silu_curvature(const Tensor& x) {
  const Tensor s = sigmoid(x);
  return s * (1 - s) * (2 + x * (1 - 2 * s));
}

Tensor silu_slope(const Tensor& x) {
  return with_slope("silu_slope", x, vectorised(Function::silu_slope, x), silu_curvature);
}

}  // namespace

Tensor exp(const Tensor& x) {
  Tensor y = vectorised(Function::exp, operand("exp", x));
  return with_rule("exp", x, y, y, [](const auto& dy, const auto& y) { return dy * y; });
}

Tensor log(const Tensor& x) {
  Tensor y = vectorised(Function::log, operand("log", x));
  return with_rule("log", x, y, x, [](const auto& dy, const auto& x) { return dy / x; });
}

Tensor sqrt(const Tensor& x) {
  Tensor y = elementwise(operand("sqrt", x), [](float v) { return std::sqrt(v); });
  return with_rule("sqrt", x, y, y, [](const auto& dy, const auto& y) { return dy / (2 * y); });
}

Tensor rsqrt(const Tensor& x) {
  Tensor y = vectorised(Function::rsqrt, operand("rsqrt", x));
  return with_rule("rsqrt", x, y, y,
                   [](const auto& dy, const auto& y) { return -0.5F * dy * y * y * y; });
}

Tensor square(const Tensor& x) {
  Tensor y = elementwise(operand("square", x), [](float v) { return v * v; });
  return with_rule("square", x, y, x, [](const auto& dy, const auto& x) { return dy * 2 * x; });
}

Tensor pow(const Tensor& x, float exponent) {
  Tensor y = elementwise(operand("pow", x),
                         [=](float v) { return std::isnan(v) ? v : std::pow(v, exponent); });
  return with_rule(
      "pow", x, y, x,
      [=](float dy, float x) {
        return exponent == 0 ? 0 : dy * exponent * std::pow(x, exponent - 1);
      },
      [=](const Tensor& dy, const Tensor& x) {
        return exponent == 0 ? zeros(x.shape()) : dy * exponent * pow(x, exponent - 1);
      });
}

Tensor abs(const Tensor& x) {
  Tensor y = elementwise(operand("abs", x), [](float v) { return std::abs(v); });
  const auto rule = [](float dy, float x) { return zero_if(!(x > 0), dy) - zero_if(!(x < 0), dy); };
  return with_rule("abs", x, y, x, rule, [](const Tensor& dy, const Tensor& x) {
    return where(x > 0, dy, where(x < 0, -dy, 0));
  });
}

Tensor clamp(const Tensor& x, float low, float high) {
  if (!(low <= high)) detail::fail("clamp: the low bound {} is above the high bound {}", low, high);
  Tensor y = elementwise(operand("clamp", x), [=](float v) { return std::clamp(v, low, high); });
  return with_rule(
      "clamp", x, y, x, [=](float dy, float x) { return zero_if(x < low, zero_if(x > high, dy)); },
      [=](const Tensor& dy, const Tensor& x) { return where((x < low) | (x > high), 0, dy); });
}

Tensor sin(const Tensor& x) {
  Tensor y = elementwise(operand("sin", x), [](float v) { return std::sin(v); });
  return with_rule("sin", x, y, x, [](const auto& dy, const auto& x) {
    using std::cos;
    return dy * cos(x);
  });
}

Tensor cos(const Tensor& x) {
  Tensor y = elementwise(operand("cos", x), [](float v) { return std::cos(v); });
  return with_rule("cos", x, y, x, [](const auto& dy, const auto& x) {
    using std::sin;
    return -dy * sin(x);
  });
}

Tensor erf(const Tensor& x) {
  return with_slope("erf", x, vectorised(Function::erf, operand("erf", x)), erf_slope);
}

Tensor tanh(const Tensor& x) {
  Tensor y = vectorised(Function::tanh, operand("tanh", x));
  return with_rule("tanh", x, y, y, [](const auto& dy, const auto& y) { return dy * (1 - y * y); });
}

Tensor sigmoid(const Tensor& x) {
  Tensor y = vectorised(Function::sigmoid, operand("sigmoid", x));
  return with_rule("sigmoid", x, y, y,
                   [](const auto& dy, const auto& y) { return dy * y * (1 - y); });
}

// Written so that exp cannot overflow.
Tensor softplus(const Tensor& x) {
  Tensor y = elementwise(operand("softplus", x), [](float v) {
    return std::max(v, 0.0F) + std::log1p(std::exp(-std::abs(v)));
  });
  return with_slope("softplus", x, y, sigmoid);
}

Tensor relu(const Tensor& x) {
  Tensor y = elementwise(operand("relu", x), [](float v) { return v < 0 ? 0 : v; });
  return with_rule(
      "relu", x, y, y, [](float dy, float y) { return zero_if(y <= 0, dy); },
      [](const Tensor& dy, const Tensor& y) { return where(y <= 0, 0, dy); });
}

Tensor silu(const Tensor& x) {
  return with_slope("silu", x, vectorised(Function::silu, operand("silu", x)), silu_slope);
}

Tensor gelu(const Tensor& x) {
  return with_slope("gelu", x, vectorised(Function::gelu, operand("gelu", x)), gelu_slope);
}

Tensor gelu_tanh(const Tensor& x) {
  Tensor y = vectorised(Function::gelu_tanh, operand("gelu_tanh", x));
  return with_slope("gelu_tanh", x, y, gelu_tanh_slope);
}

}  // namespace heed
