#include "optim/schedule.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "autograd/error.hpp"

namespace heed {

float rate_factor(const Schedule& schedule, int step, int steps) {
  if (schedule.warmup < 0) {
    detail::fail("rate_factor: warmup must be at least 0, got {}", schedule.warmup);
  }
  if (step < 1 || step > steps) detail::fail("rate_factor: step {} is not in 1 to {}", step, steps);
  const double peak = std::max(schedule.warmup, 1);  // the step that has the full rate
  if (step <= peak) return static_cast<float>(step / peak);

  const double done = (step - peak) / (steps - peak + 1);
  switch (schedule.decay) {
    case Decay::linear:
      return static_cast<float>(1 - done);
    case Decay::cosine:
      return static_cast<float>((1 + std::cos(std::numbers::pi * done)) / 2);
    case Decay::inverse_sqrt:
      return static_cast<float>(std::sqrt(peak / step));
    case Decay::constant:
      break;
  }
  return 1;
}

}  // namespace heed
