#include "autograd/ops/more_functions.hpp"

#include <numbers>

#include "autograd/graph.hpp"
#include "autograd/kernels/vector_math.hpp"
#include "autograd/ops.hpp"

namespace heed {

namespace {

Tensor applied(detail::Function function, const Tensor& x) {
  Tensor y = Tensor::uninitialized(x.shape());
  detail::apply(function, x.data(), y.mutable_data(), x.numel());
  return y;
}

}  // namespace

Tensor rsqrt(const Tensor& x) {
  Tensor y = applied(detail::Function::rsqrt, detail::operand("rsqrt", x));
  return record("rsqrt", y, {x}, [y = Saved(y)](const Tensor& dy, Gradients& dx) {
    dx[0] += -0.5F * dy * y * y * y;
  });
}

Tensor erf(const Tensor& x) {
  Tensor y = applied(detail::Function::erf, detail::operand("erf", x));
  return record("erf", y, {x}, [x = Saved(x)](const Tensor& dy, Gradients& dx) {
    dx[0] += dy * exp(-square(x)) * (2 * std::numbers::inv_sqrtpi_v<float>);
  });
}

Tensor silu(const Tensor& x) {
  Tensor y = applied(detail::Function::silu, detail::operand("silu", x));
  return record("silu", y, {x}, [x = Saved(x)](const Tensor& dy, Gradients& dx) {
    dx[0] += dy * applied(detail::Function::silu_slope, x);
  });
}

}  // namespace heed
