#include "nn/layer_norm.hpp"

#include "autograd/fused/layer_norm.hpp"
#include "autograd/modes.hpp"
#include "autograd/ops.hpp"

namespace heed {

namespace {

// The readable twin. The fused operation runs by default.
Tensor reference_layer_norm(const Tensor& x, const Tensor& weight, const Tensor& bias,
                            float epsilon) {
  Tensor centred = x - mean(x, -1, true);
  Tensor variance = mean(square(centred), -1, true);
  return centred / sqrt(variance + epsilon) * weight + bias;
}

}  // namespace

LayerNorm::LayerNorm(int size, const LayerNormOptions& options)
    : weight(parameter("weight", ones({detail::positive(size, "LayerNorm", "size")}))),
      bias(parameter("bias", zeros({size}))),
      epsilon_(options.epsilon) {}

Tensor LayerNorm::operator()(const Tensor& x) const {
  return call([&] {
    if (x.rank() == 0 || Shape{x.size(-1)} != weight.shape() || bias.shape() != weight.shape()) {
      detail::fail("LayerNorm: an input of shape {} does not fit a weight of shape {}", x.shape(),
                   weight.shape());
    }
    return (using_reference() ? reference_layer_norm : detail::fused_layer_norm)(x, weight, bias,
                                                                                 epsilon_);
  });
}

}  // namespace heed
