#include "nn/rms_norm.hpp"

#include "autograd/fused/layer_norm.hpp"
#include "autograd/modes.hpp"
#include "autograd/ops.hpp"

namespace heed {

RMSNorm::RMSNorm(int size, const RMSNormOptions& options)
    : weight(parameter("weight", ones({detail::positive(size, "RMSNorm", "size")}))),
      epsilon_(options.epsilon) {}

Tensor RMSNorm::operator()(const Tensor& x) const {
  return call([&] {
    if (x.rank() == 0 || Shape{x.size(-1)} != weight.shape()) {
      detail::fail("RMSNorm: an input of shape {} does not fit a weight of shape {}", x.shape(),
                   weight.shape());
    }
    // The readable twin. The fused operation runs by default.
    if (using_reference()) return x / sqrt(mean(square(x), -1, true) + epsilon_) * weight;
    return detail::fused_layer_norm(x, weight, {}, epsilon_);
  });
}

}  // namespace heed
