#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "autograd/tensor.hpp"

namespace heed {

// Moves parameters against their gradients:
//
//   Adam optimizer(model.parameters(), {.rate = 1e-3F});
//   optimizer.zero_grad();
//   loss.backward();
//   optimizer.step();
//
// To write your own, override update() and settings().
class Optimizer {
 public:
  virtual ~Optimizer() = default;
  Optimizer(Optimizer&&) noexcept = default;
  Optimizer& operator=(Optimizer&&) noexcept = default;

  // Updates each parameter that has a gradient and is not frozen, as if every gradient had been
  // multiplied by `gradient_scale`. That averages or clips them without another pass over memory.
  void step(float gradient_scale = 1);
  void zero_grad() const;

  float rate() const { return rate_; }
  void set_rate(float rate);
  const std::vector<Tensor>& parameters() const { return parameters_; }  // each once

  // What it remembers between steps, for save_tensors(). The next step() changes these values.
  std::vector<NamedTensor> state() const;
  // Copies a state() of the same parameters. One that does not fit is an error and changes nothing.
  void load_state(const std::vector<NamedTensor>& state);
  // Its kind and its options other than the rate. A resumed run must have the same.
  virtual std::string settings() const = 0;

 protected:
  // Each parameter gets `buffers` tensors of its own shape, which start as zeros.
  Optimizer(const std::vector<Tensor>& parameters, float rate, int buffers);

  struct History {
    std::int64_t steps = 0;  // this parameter's updates, counting the one under way
    std::vector<Tensor> buffers = {};
  };
  // Changes `weight` in place. Nothing is recorded in the graph.
  virtual void update(Tensor& weight, const Tensor& gradient, float gradient_scale,
                      History& history) const = 0;

 private:
  std::vector<Tensor> parameters_;
  std::vector<History> histories_;
  float rate_ = 0;
  int buffers_;
};

namespace detail {
// `parameters` without repeats. One that is not a trainable tensor is an error.
std::vector<Tensor> distinct_parameters(const std::vector<Tensor>& parameters, const char* user);
// An error such as "Adam: beta1 must be at least 0 and below 1, got 2", unless that holds.
void check_fraction(double value, const char* user, const char* what);
void check_not_negative(double value, const char* user, const char* what);  // and finite
}  // namespace detail

}  // namespace heed
