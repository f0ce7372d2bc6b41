#pragma once

#include <functional>
#include <type_traits>
#include <utility>
#include <vector>

#include "autograd/tensor.hpp"

namespace heed {

namespace detail {

std::vector<Tensor> recompute_outputs(std::function<std::vector<Tensor>()> function);

// A copy of x, or a reference to it if it cannot be copied, as a module cannot.
template <class T>
auto copy_or_refer(T&& x) {
  if constexpr (std::is_copy_constructible_v<std::decay_t<T>>) {
    return std::forward<T>(x);
  } else {
    static_assert(std::is_lvalue_reference_v<T>, "a module must outlive the backward pass");
    return std::ref(x);
  }
}

}  // namespace detail

// Activation checkpointing. Returns function(arguments...), a Tensor or a vector of them, but frees
// all that its operations saved. The backward pass calls the function again to get that back:
//
//   for (const auto& layer : layers) x = recompute(layer, x, visible);
//
// The arguments are copied. Whatever the function refers to, such as a module, must stay alive and
// unchanged until then. Gradients reach every tensor that it uses, and dropout drops the same
// units.
template <class Function, class... Arguments>
auto recompute(Function&& function, const Arguments&... arguments) {
  auto call = [f = detail::copy_or_refer(std::forward<Function>(function)),
               ... kept = detail::copy_or_refer(arguments)] { return f(kept...); };
  if constexpr (std::is_same_v<decltype(call()), Tensor>) {
    return Tensor(detail::recompute_outputs(
        [call = std::move(call)] { return std::vector<Tensor>{call()}; })[0]);
  } else {
    static_assert(std::is_same_v<decltype(call()), std::vector<Tensor>>,
                  "the function must return a Tensor or a std::vector<Tensor>");
    return detail::recompute_outputs(std::move(call));
  }
}

}  // namespace heed
