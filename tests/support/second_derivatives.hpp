#pragma once

#include <cmath>
#include <functional>
#include <vector>

#include "autograd/gradients.hpp"
#include "tests/support/tensors.hpp"

namespace heed::testing {

// The gradients of a scalar made from the function's result. The scalar is not linear in that
// result, so that every rule's dy has a history too.
inline std::vector<Tensor> gradients_of_test_loss(const std::function<Tensor()>& function,
                                                  const std::vector<Tensor>& inputs,
                                                  bool create_graph) {
  const Tensor y = function();
  Random random(7);
  const Tensor a = randn(y.shape(), random), b = randn(y.shape(), random);
  return gradients(sum(a * y + b * y * y / 2), inputs,
                   {.create_graph = create_graph, .allow_unused = true});
}

// Checks two things about `function` of the trainable `inputs`: that the second rules give the same
// gradient g as the first ones, and that the Hessian times a random v is
// (g(x + h v) - g(x - h v)) / 2h for one of a few steps h. A function that uses dropout must open
// its own Training scope.
inline Agreement check_second_derivatives(const std::function<Tensor()>& function,
                                          const std::vector<Tensor>& inputs) {
  const UseReference twins;
  const auto norm = [](const Tensor& x) { return std::sqrt(sum(square(x.detach())).item()); };
  Random random(8);
  std::vector<Tensor> start, v, g;
  for (const Tensor& x : inputs) {
    start.push_back(x.clone());
    v.push_back(randn(x.shape(), random));
  }
  {
    const HigherOrder scope;
    g = gradients_of_test_loss(function, inputs, true);
  }
  const Agreement first = agree(g, gradients_of_test_loss(function, inputs, false), 1e-4F);
  if (!first) return {"the second rules give another gradient: " + first.difference};
  const std::vector<Tensor> product =
      gradients(sum(joined(g) * joined(v)), inputs, {.allow_unused = true});
  if (!(norm(joined(product)) > 0)) return {"the Hessian is zero or NaN, so nothing was checked"};

  const auto gradient_at = [&](float h) {
    for (std::size_t i = 0; i < inputs.size(); ++i) inputs[i].copy_from(start[i] + h * v[i]);
    std::vector<Tensor> there = gradients_of_test_loss(function, inputs, false);
    for (std::size_t i = 0; i < inputs.size(); ++i) inputs[i].copy_from(start[i]);
    return there;
  };
  Agreement result;
  for (float h : {4e-3F, 1e-3F, 2.5e-4F}) {
    const std::vector<Tensor> above = gradient_at(h), below = gradient_at(-h);
    const float noise = 2e-7F * norm(joined(g)) / h;
    result = {};
    for (std::size_t i = 0; i < inputs.size() && result; ++i) {
      const Tensor slope = (above[i] - below[i]) / (2 * h);
      if (const float gap = norm(product[i] - slope); !(gap <= 3e-3F * norm(slope) + noise)) {
        result = {fmt::format("input {}: an error of {} in a norm of {}", i, gap, norm(slope))};
      }
    }
    if (result) break;
  }
  return result;
}

// The same one order higher.
inline Agreement check_third_derivatives(const std::function<Tensor()>& function,
                                         const std::vector<Tensor>& inputs) {
  const auto gradient = [&] {
    const HigherOrder scope;
    return tanh(joined(gradients_of_test_loss(function, inputs, true)) / 8);
  };
  return check_second_derivatives(gradient, inputs);
}

}  // namespace heed::testing
