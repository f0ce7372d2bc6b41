#pragma once

#include <concepts>
#include <span>
#include <vector>

#include "autograd/modes.hpp"
#include "autograd/tensor.hpp"

namespace heed {

struct Loss;

// Operations made in this scope can be differentiated twice, or any number of times. Each keeps its
// inputs for its second rule, and layers run their twins, whose parts all have one.
class HigherOrder {
 public:
  [[nodiscard]] HigherOrder() = default;

 private:
  UseReference twins_;
  detail::Scoped<bool> keep_rules_{detail::modes.higher_order, true};
};

struct GradientOptions {
  // The gradients get a history of their own, so that they can be differentiated in turn. The
  // operations from the inputs to y must have been made in a HigherOrder scope.
  bool create_graph = false;
  bool keep_graph = false;      // allow another pass through them, as create_graph does too
  bool allow_unused = false;    // an input that y does not depend on gets zeros, not an error
  Tensor output_gradient = {};  // the loss's gradient with respect to y, unless y is a scalar
};

// dy/dx for each x of `inputs`, which may be trainable tensors or intermediate results. No grad()
// changes. A penalty on a gradient's size, for instance, is
//
//   const HigherOrder scope;
//   const Tensor slope = gradients(sum(critic(x)), {x}, {.create_graph = true})[0];
//   sum(square(slope)).backward();
std::vector<Tensor> gradients(const Tensor& y, const std::vector<Tensor>& inputs,
                              const GradientOptions& options = {});
// The same for the mean of a Loss.
template <std::same_as<Loss> L>
std::vector<Tensor> gradients(const L& loss, const std::vector<Tensor>& inputs,
                              const GradientOptions& options = {}) {
  return heed::gradients(loss.mean(), inputs, options);
}

namespace detail {
// The gradients of `inputs`, given those of `outputs`, through the nodes of `block` alone. An input
// that none reaches gets an undefined tensor.
std::vector<Tensor> gradients_within(const Block& block, std::span<const Tensor> outputs,
                                     std::span<const Tensor> dy, std::span<const Tensor> inputs);
}  // namespace detail

}  // namespace heed
