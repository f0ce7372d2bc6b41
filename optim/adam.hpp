#pragma once

#include "optim/optimizer.hpp"

namespace heed {

struct AdamOptions {
  float rate = 1e-3F;
  float beta1 = 0.9F;    // how slowly the mean of the gradient forgets
  float beta2 = 0.999F;  // the same for the mean of its square
  float epsilon = 1e-8F;
  float weight_decay = 0;  // for AdamW too, where PyTorch's default is 0.01
};

// Adam (Kingma and Ba, 2015): each weight moves by its gradient's running mean over its running
// root mean square. Weight decay is added to the gradient.
class Adam : public Optimizer {
 public:
  explicit Adam(const std::vector<Tensor>& parameters, const AdamOptions& options = {})
      : Adam(parameters, options, false) {}

  std::string settings() const override;

 protected:
  Adam(const std::vector<Tensor>& parameters, const AdamOptions& options, bool decoupled);

  void update(Tensor& weight, const Tensor& gradient, float gradient_scale,
              History& history) const override;
  bool applies_group_weight_decay() const override { return true; }

 private:
  AdamOptions options_;
  bool decoupled_;
};

// Adam whose weight decay shrinks the weights directly (Loshchilov and Hutter, 2019).
struct AdamW : Adam {
  explicit AdamW(const std::vector<Tensor>& parameters, const AdamOptions& options = {})
      : Adam(parameters, options, true) {}
};

namespace detail {
void check_adam_options(const AdamOptions& options, const char* user);
// Update number `step`, from 1, of one weight. `means` are those of its gradient and of its square.
void adam_step(const AdamOptions& options, bool decoupled, Tensor& weight, const Tensor& gradient,
               float gradient_scale, std::vector<Tensor>& means, std::int64_t step);
}  // namespace detail

}  // namespace heed
