#include "autograd/ops/dropout.hpp"

#include "autograd/graph.hpp"
#include "autograd/kernels/vector_math.hpp"

namespace heed {

float detail::dropout_probability(float probability) {
  if (!(probability >= 0 && probability < 1)) {
    fail("dropout: the probability must be at least 0 and below 1, got {}", probability);
  }
  return probability;
}

Tensor dropout(const Tensor& x, float probability) {
  Random* random = training_random();
  if (detail::dropout_probability(probability) == 0 || random == nullptr) return x;
  // The same key drops the same elements of the gradient.
  const auto drop = [probability, key = random->bits()](const Tensor& in) {
    Tensor out = Tensor::uninitialized(in.shape());
    detail::drop_out(key, probability, in.data(), out.mutable_data(), in.numel());
    return out;
  };
  return record("dropout", drop(x), {x},
                [drop](const Tensor& dy, Gradients& dx) { dx[0] += drop(dy); });
}

}  // namespace heed
