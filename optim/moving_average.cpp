#include "optim/moving_average.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "autograd/modes.hpp"
#include "autograd/node.hpp"
#include "autograd/ops/arithmetic.hpp"
#include "optim/optimizer.hpp"
#include "optim/saved_state.hpp"

namespace heed {

MovingAverage::MovingAverage(const std::vector<Tensor>& parameters, float decay)
    : parameters_(detail::distinct_parameters(parameters, "MovingAverage")), decay_(decay) {
  detail::check_fraction(decay, "MovingAverage", "decay");
  std::erase_if(parameters_, [](const Tensor& parameter) { return !parameter.requires_grad(); });
  if (parameters_.empty()) detail::fail("MovingAverage: there are no parameters to average");
  averages_.reserve(parameters_.size());
  for (const Tensor& parameter : parameters_) averages_.push_back(parameter.clone());
}

void MovingAverage::update() {
  check_not_applied("update");
  const NoGrad no_grad;
  // The newest value's share of the weights 1 + decay + … + decay^(t - 1).
  const double decay = decay_, t = static_cast<double>(++updates_);
  const auto share = static_cast<float>((1 - decay) / (1 - std::pow(decay, t)));
  for (std::size_t i = 0; i < parameters_.size(); ++i) {
    Tensor& average = averages_[i];
    average.copy_from(share == 1 ? parameters_[i] : average + share * (parameters_[i] - average));
  }
  detail::lap("moving average");
}

MovingAverage::Applied::Applied(MovingAverage& average) : average_(average) {
  average_.check_not_applied("Applied");
  average_.swap_with_parameters();
}

MovingAverage::Applied::~Applied() { average_.swap_with_parameters(); }

void MovingAverage::copy_to_parameters() {
  check_not_applied("copy_to_parameters");
  for (std::size_t i = 0; i < parameters_.size(); ++i) parameters_[i].copy_from(averages_[i]);
}

// "updates", and "3.average" for the parameter at index 3.
std::vector<NamedTensor> MovingAverage::state() const {
  check_not_applied("state");
  std::vector<NamedTensor> state = {{"updates", detail::count_as_tensor(updates_)}};
  for (std::size_t i = 0; i < averages_.size(); ++i) {
    state.push_back({fmt::format("{}.average", i), averages_[i]});
  }
  return state;
}

void MovingAverage::load_state(const std::vector<NamedTensor>& state) {
  check_not_applied("load_state");
  detail::SavedState saved(state, "MovingAverage");
  const std::int64_t updates = saved.take_count("updates");
  std::vector<Tensor> averages;
  averages.reserve(parameters_.size());
  for (std::size_t i = 0; i < parameters_.size(); ++i) {
    averages.push_back(saved.take(fmt::format("{}.average", i), parameters_[i].shape()));
  }
  saved.check_all_taken();
  averages_ = std::move(averages);
  updates_ = updates;
}

void MovingAverage::swap_with_parameters() {
  for (std::size_t i = 0; i < parameters_.size(); ++i) {
    float* values = parameters_[i].mutable_data();
    std::swap_ranges(values, values + parameters_[i].numel(), averages_[i].mutable_data());
  }
  applied_ = !applied_;
}

void MovingAverage::check_not_applied(const char* what) const {
  if (applied_) detail::fail("MovingAverage: {} cannot be used while the average is applied", what);
}

}  // namespace heed
