#include "training/time_budget.hpp"

#include <algorithm>
#include <cmath>

#include "autograd/modes.hpp"
#include "training/snapshot.hpp"
#include "training/stopwatch.hpp"

namespace heed::detail {
namespace {

constexpr double share_spent_timing = 0.03;
constexpr double most_seconds_timing = 6;
constexpr int fewest_steps_timed = 3;

double time_steps(const Module& model, Optimizer& optimizer, Stepper& stepper, double seconds) {
  const std::vector<NamedTensor> weights = clone_all(model.named_parameters());
  const std::vector<NamedTensor> history = clone_all(optimizer.state());

  // The first steps also fill the memory pool, so they are not counted. A rate of 0 does the same
  // work as any other and cannot diverge.
  int step = 0;
  const Stopwatch warming;
  while (step == 0 || from_first(warming.seconds() < seconds / 5)) stepper.take(++step, 0);
  int timed = 0;
  const Stopwatch timing;
  for (; timed < fewest_steps_timed || from_first(warming.seconds() < seconds); ++timed) {
    stepper.take(++step, 0);
  }
  const double each = timing.seconds() / timed;

  assign_weights(model, weights, "train");
  optimizer.load_state(history);
  return each;
}

double time_validation(const TrainingTask& task) {
  const Inference inference;
  const Stopwatch timing;
  if (task.valid_loss) task.valid_loss();
  if (task.valid_score) task.valid_score();
  return timing.seconds();
}

}  // namespace

int steps_within_budget(const Module& model, Optimizer& optimizer, const TrainingTask& task,
                        const TrainingOptions& options) {
  const Stopwatch spent;
  const double budget = options.minutes * 60;
  Stepper stepper(model, optimizer, task, options);
  const double step_seconds = time_steps(
      model, optimizer, stepper, std::min(share_spent_timing * budget, most_seconds_timing));
  const double validation_seconds = is_first_process() ? time_validation(task) : 0;

  const double epoch = stepper.steps_per_epoch();
  const double steps_per_validation =
      options.validate_every > 0 ? options.validate_every
                                 : epoch * std::max(1.0, std::ceil(options.validation_gap / epoch));
  const double left = budget - task.other_seconds - spent.seconds() - validation_seconds;
  const double steps = left / (step_seconds + validation_seconds / steps_per_validation);
  return from_first(static_cast<int>(std::clamp(steps, 1.0, 1e9)));
}

}  // namespace heed::detail
