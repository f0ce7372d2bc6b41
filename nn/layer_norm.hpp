#pragma once

#include "nn/module.hpp"

namespace heed {

struct LayerNormOptions {
  float epsilon = 1e-5F;
};

// Gives the last dimension mean 0 and variance 1, then a learned scale and shift (Ba et al., 2016).
class LayerNorm : public Module {
 public:
  explicit LayerNorm(int size, const LayerNormOptions& options = {});

  // [..., size] -> [..., size]
  Tensor operator()(const Tensor& x) const;

  Tensor weight;  // [size]
  Tensor bias;    // [size]

 private:
  float epsilon_;
};

}  // namespace heed
