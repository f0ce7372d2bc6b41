#include "optim/sgd.hpp"

#include "autograd/ops/arithmetic.hpp"

namespace heed {

SGD::SGD(const std::vector<Tensor>& parameters, const SGDOptions& options)
    : Optimizer(parameters, options.rate, options.momentum > 0 ? 1 : 0), options_(options) {
  detail::check_fraction(options.momentum, "SGD", "momentum");
  detail::check_not_negative(options.weight_decay, "SGD", "weight_decay");
}

std::string SGD::settings() const {
  return fmt::format("SGD, momentum {}, weight decay {}", options_.momentum, options_.weight_decay);
}

void SGD::update(Tensor& weight, const Tensor& gradient, float gradient_scale,
                 History& history) const {
  Tensor direction = gradient_scale * gradient;
  const float decay = group_weight_decay().value_or(options_.weight_decay);
  if (decay > 0) direction = direction + decay * weight;
  if (options_.momentum > 0) {
    Tensor& velocity = history.buffers[0];
    velocity.copy_from(options_.momentum * velocity + direction);
    direction = velocity;
  }
  weight.copy_from(weight - rate() * direction);
}

}  // namespace heed
