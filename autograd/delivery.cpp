#include "autograd/delivery.hpp"

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include "autograd/ops/arithmetic.hpp"
#include "autograd/ops/rearrange.hpp"
#include "autograd/sums.hpp"

namespace heed::detail {
namespace {

void call_hooks(const GradientHooks& hooks, int output, Tensor& gradient) {
  // A copy, because a hook may add or remove hooks.
  for (const std::shared_ptr<GradientHook>& hook : std::vector(hooks.list)) {
    if (hook->output != output || std::ranges::count(hooks.list, hook) == 0) continue;
    const Tensor replacement = hook->function(reshape(gradient, hook->shape));
    if (!replacement.defined()) continue;
    if (replacement.shape() != hook->shape) {
      fail("a hook returned shape {} for a gradient of shape {}", replacement.shape(), hook->shape);
    }
    gradient = reshape(grad_enabled() ? replacement : replacement.detach(), gradient.shape());
  }
}

}  // namespace

Tensor* Delivery::kept(const Gradients& dx, int output) {
  const Slot& slot =
      dx.sums_ != nullptr ? dx.sums_->of.at(&dx.node_).outputs[output] : dx.node_.outputs[output];
  return slot.retained.get();
}

bool Delivery::is_watched(const Gradients& dx, int output) {
  return dx.node_.hooks || kept(dx, output) != nullptr;
}

void Delivery::deliver(const Gradients& dx, int output, Tensor& gradient) {
  if (dx.node_.hooks) call_hooks(*dx.node_.hooks, output, gradient);
  Tensor* total = kept(dx, output);
  if (total == nullptr) return;
  if (dx.sums_ != nullptr) {
    *total = gradient;
  } else {  // like a leaf's, it adds up over backward passes and shares its values with nothing
    *total = total->defined() ? *total + gradient : gradient.clone();
  }
}

void Delivery::deliver_all(const Gradients& dx, std::span<Tensor> dy) {
  for (int i = 0; i < std::ssize(dy); ++i) {
    if (dy[i].defined() && i != dx.node_.inner_output) deliver(dx, i, dy[i]);
  }
}

void Delivery::add_to_grad(const Node& leaf, Tensor gradient) {
  Gradient(&leaf.outputs[0], Gradient::Kind::leaf) += std::move(gradient);
}

}  // namespace heed::detail
