#pragma once

#include <cstdint>

namespace heed::detail {

// Element by element, on as many threads as pay. The compiler vectorises plain arithmetic by
// itself, so only what it cannot is here.

enum class Function {
  exp,
  log,
  rsqrt,
  erf,
  tanh,
  sigmoid,
  silu,
  silu_slope,
  gelu,
  gelu_slope,
  gelu_tanh,
  gelu_tanh_slope
};
void apply(Function function, const float* x, float* y, int n);

// y = x / (1 - probability), or 0 with that probability. Which elements drop depends only on `key`
// and their index, so the backward pass needs no saved mask.
void drop_out(std::uint64_t key, float probability, const float* x, float* y, int n);

}  // namespace heed::detail
