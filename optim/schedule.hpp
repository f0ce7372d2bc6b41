#pragma once

namespace heed {

enum class Decay { constant, linear, cosine, inverse_sqrt };

// The learning rate rises in a straight line over the warm-up, and then decays.
struct Schedule {
  int warmup = 0;  // steps
  Decay decay = Decay::constant;
};

// The share of the peak rate to use for `step`, counted from 1, in a run of `steps`. Linear and
// cosine decay would reach 0 just after the last step. inverse_sqrt is √(warmup / step).
float rate_factor(const Schedule& schedule, int step, int steps);

}  // namespace heed
