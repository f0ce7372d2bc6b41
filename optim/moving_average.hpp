#pragma once

#include <cstdint>
#include <vector>

#include "autograd/tensor.hpp"

namespace heed {

// An exponential moving average (EMA) of parameters, which often predicts better than their latest
// values. train() keeps one if TrainingOptions::moving_average is set. In a loop of your own:
//
//   MovingAverage average(model.parameters(), 0.999F);
//   optimizer.step();
//   average.update();
//   {
//     const MovingAverage::Applied averaged(average);
//     validate(model);
//   }
//
// After t updates it is the mean of the values w₁ … wₜ, with wᵢ weighted by decay^(t - i). As with
// Adam's bias correction, the values from before the first update have no weight.
class MovingAverage {
 public:
  // Parameters that are frozen are left out.
  MovingAverage(const std::vector<Tensor>& parameters, float decay);
  MovingAverage(MovingAverage&&) noexcept = default;
  MovingAverage& operator=(MovingAverage&&) noexcept = default;

  void update();

  // While one lives, the parameters hold the average. Then they get their own values back.
  class Applied {
   public:
    explicit Applied(MovingAverage& average);
    ~Applied();
    Applied(const Applied&) = delete;
    Applied& operator=(const Applied&) = delete;

   private:
    MovingAverage& average_;
  };
  // Gives the parameters the average for good, as at the end of training.
  void copy_to_parameters();

  // For save_tensors(). The next update() changes these values.
  std::vector<NamedTensor> state() const;
  // Copies a state() of the same parameters. One that does not fit is an error and changes nothing.
  void load_state(const std::vector<NamedTensor>& state);

 private:
  void swap_with_parameters();
  void check_not_applied(const char* what) const;

  std::vector<Tensor> parameters_, averages_;
  float decay_;
  std::int64_t updates_ = 0;
  bool applied_ = false;
};

}  // namespace heed
