#include "nn/dropout.hpp"

#include "autograd/ops/dropout.hpp"

namespace heed {

Dropout::Dropout(float probability) : probability_(detail::dropout_probability(probability)) {}

Tensor Dropout::operator()(const Tensor& x) const {
  return call([&] { return dropout(x, probability_); });
}

}  // namespace heed
