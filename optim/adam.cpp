#include "optim/adam.hpp"

#include <cmath>

#include "autograd/kernels/update.hpp"
#include "autograd/modes.hpp"
#include "autograd/ops/arithmetic.hpp"
#include "autograd/ops/functions.hpp"

namespace heed {

Adam::Adam(const std::vector<Tensor>& parameters, const AdamOptions& options, bool decoupled)
    : Optimizer(parameters, options.rate, 2), options_(options), decoupled_(decoupled) {
  detail::check_adam_options(options, "Adam");
}

std::string Adam::settings() const {
  return fmt::format("{}, betas {} and {}, epsilon {}, weight decay {}",
                     decoupled_ ? "AdamW" : "Adam", options_.beta1, options_.beta2,
                     options_.epsilon, options_.weight_decay);
}

void Adam::update(Tensor& weight, const Tensor& gradient, float gradient_scale,
                  History& history) const {
  AdamOptions own = options_;
  own.rate = rate();
  own.weight_decay = group_weight_decay().value_or(options_.weight_decay);
  detail::adam_step(own, decoupled_, weight, gradient, gradient_scale, history.buffers,
                    history.steps);
}

void detail::check_adam_options(const AdamOptions& options, const char* user) {
  check_fraction(options.beta1, user, "beta1");
  check_fraction(options.beta2, user, "beta2");
  check_not_negative(options.epsilon, user, "epsilon");
  check_not_negative(options.weight_decay, user, "weight_decay");
}

void detail::adam_step(const AdamOptions& options, bool decoupled, Tensor& weight,
                       const Tensor& gradient, float gradient_scale, std::vector<Tensor>& means,
                       std::int64_t step) {
  const float beta1 = options.beta1, beta2 = options.beta2, epsilon = options.epsilon;
  const float l2 = decoupled ? 0 : options.weight_decay;
  const float shrink = decoupled ? 1 - options.rate * options.weight_decay : 1;
  // The means start at zero, so after t steps they are too small by a factor of 1 - β^t.
  const auto bias1 = static_cast<float>(1 - std::pow(beta1, static_cast<double>(step)));
  const auto bias2 = static_cast<float>(1 - std::pow(beta2, static_cast<double>(step)));
  Tensor& m = means[0];
  Tensor& v = means[1];

  if (using_reference()) {
    // The readable twin. By default the kernel below does the same in one pass over memory.
    const Tensor g = gradient_scale * gradient + l2 * weight;
    m.copy_from(beta1 * m + (1 - beta1) * g);
    v.copy_from(beta2 * v + (1 - beta2) * square(g));
    weight.copy_from(shrink * weight - options.rate * (m / bias1) / (sqrt(v / bias2) + epsilon));
    return;
  }
  adam_update({.gradient_scale = gradient_scale,
               .l2 = l2,
               .shrink = shrink,
               .beta1 = beta1,
               .beta2 = beta2,
               .step_size = options.rate / bias1,
               .correction = 1 / std::sqrt(bias2),
               .epsilon = epsilon},
              weight.mutable_data(), gradient.data(), m.mutable_data(), v.mutable_data(),
              weight.numel());
}

}  // namespace heed
