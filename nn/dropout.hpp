#pragma once

#include "nn/module.hpp"

namespace heed {

// dropout() as a layer: it acts only in a Training scope.
class Dropout : public Module {
 public:
  explicit Dropout(float probability);

  // [...] -> [...]
  Tensor operator()(const Tensor& x) const;

 private:
  float probability_;
};

}  // namespace heed
