#include "autograd/ops/dropout.hpp"

#include <cstdint>

#include "autograd/graph.hpp"
#include "autograd/kernels/vector_math.hpp"

namespace heed {

namespace {

// The same key drops the same elements of the gradient.
Tensor drop_by_key(const Tensor& x, float probability, std::uint64_t key) {
  Tensor y = Tensor::uninitialized(x.shape());
  detail::drop_out(key, probability, x.data(), y.mutable_data(), x.numel());
  return detail::record_linear("dropout", y, {x}, [=](const Tensor& dy, Gradients& dx) {
    dx[0] += drop_by_key(dy, probability, key);
  });
}

}  // namespace

float detail::dropout_probability(float probability) {
  if (!(probability >= 0 && probability < 1)) {
    fail("dropout: the probability must be at least 0 and below 1, got {}", probability);
  }
  return probability;
}

Tensor dropout(const Tensor& x, float probability) {
  Random* random = training_random();
  if (detail::dropout_probability(probability) == 0 || random == nullptr) return x;
  return drop_by_key(x, probability, random->bits());
}

}  // namespace heed
