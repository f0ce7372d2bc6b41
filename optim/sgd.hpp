#pragma once

#include "optim/optimizer.hpp"

namespace heed {

struct SGDOptions {
  float rate = 0.01F;
  float momentum = 0;
  float weight_decay = 0;  // this much of each weight is added to its gradient
};

// Stochastic gradient descent: v = momentum · v + g, w = w - rate · v.
class SGD : public Optimizer {
 public:
  explicit SGD(const std::vector<Tensor>& parameters, const SGDOptions& options = {});

  std::string settings() const override;

 protected:
  void update(Tensor& weight, const Tensor& gradient, float gradient_scale,
              History& history) const override;
  bool applies_group_weight_decay() const override { return true; }

 private:
  SGDOptions options_;
};

}  // namespace heed
