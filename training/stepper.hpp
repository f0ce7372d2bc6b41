#pragma once

#include <string>
#include <unordered_set>
#include <vector>

#include "training/exchange.hpp"
#include "training/train.hpp"

namespace heed::detail {

// Takes training steps. A step's batches and dropout depend only on its number, counted from 1.
class Stepper {
 public:
  Stepper(const Module& model, Optimizer& optimizer, const TrainingTask& task,
          const TrainingOptions& options);

  int steps_per_epoch() const { return (task_.batches - 1) / options_.accumulate + 1; }
  int epoch_of(int step) const { return (step - 1) / steps_per_epoch() + 1; }
  const TrainingOptions& options() const { return options_; }

  // The model's trainable weights that the optimiser does not hold.
  const std::vector<std::string>& untrained() const { return untrained_; }

  // Forward, backward and one update at the given rate.
  LossTotal take(int step, float rate);
  double last_gradient_norm() const { return norm_; }  // of the mean, before clipping

  GradientExchange exchange;

 private:
  LossTotal gather_gradients(int step);
  void check_ownership(const Tensor& loss) const;

  const Module& model_;
  Optimizer& optimizer_;
  const TrainingTask& task_;
  const TrainingOptions& options_;
  std::unordered_set<const Node*> owned_;
  std::vector<std::string> untrained_;
  double norm_ = 0;
  int epoch_ = 0;  // that the task last began
};

// Between one validation and the next, apart from the last.
double steps_per_validation(const TrainingOptions& options, int steps_per_epoch);

}  // namespace heed::detail
