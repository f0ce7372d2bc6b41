#include "optim/clipping.hpp"

#include <algorithm>
#include <cmath>

#include "autograd/kernels/update.hpp"
#include "autograd/modes.hpp"
#include "autograd/node.hpp"
#include "autograd/ops/arithmetic.hpp"
#include "optim/optimizer.hpp"

namespace heed {
namespace {

std::vector<Tensor> parameters_with_gradients(const std::vector<Tensor>& parameters,
                                              const char* user) {
  std::vector<Tensor> found = detail::distinct_parameters(parameters, user);
  std::erase_if(found, [](const Tensor& p) { return !p.requires_grad() || !p.grad().defined(); });
  return found;
}

}  // namespace

double gradient_norm(const std::vector<Tensor>& parameters) {
  double squares = 0;
  for (const Tensor& parameter : parameters_with_gradients(parameters, "gradient_norm")) {
    squares += detail::sum_of_squares(parameter.grad().data(), parameter.numel());
  }
  detail::lap("gradient_norm");
  return std::sqrt(squares);
}

double clip_gradient_norm(const std::vector<Tensor>& parameters, float max_norm) {
  if (!(max_norm > 0)) {
    detail::fail("clip_gradient_norm: max_norm must be positive, got {}", max_norm);
  }
  const std::vector<Tensor> clipped = parameters_with_gradients(parameters, "clip_gradient_norm");
  const double norm = gradient_norm(clipped);
  const auto factor = static_cast<float>(detail::clipping_factor(norm, max_norm));
  if (std::isfinite(norm) && factor < 1) {
    for (const Tensor& parameter : clipped) {
      // Replaced, not changed in place: after a + b, two parameters may share one gradient.
      Tensor& gradient = detail::Internals::origin(parameter).node->outputs[0].gradient;
      gradient = gradient * factor;
    }
  }
  return norm;
}

double detail::clipping_factor(double norm, float max_norm) {
  return std::min(1.0, max_norm / (norm + 1e-6));
}

}  // namespace heed
