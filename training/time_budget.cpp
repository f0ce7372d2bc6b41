#include "training/time_budget.hpp"

#include <algorithm>
#include <cmath>

#include "autograd/modes.hpp"
#include "datasets/option_name.hpp"
#include "training/stop_point.hpp"
#include "training/stopwatch.hpp"

namespace heed::detail {
namespace {

// The shares are of the whole budget.
constexpr double share_spent_timing = 0.03;
constexpr double most_seconds_timing = 6;
constexpr int fewest_steps_timed = 3;
constexpr double most_share_timing = 0.25;  // slow steps are timed fewer times
constexpr double most_share_closing = 0.1;
constexpr double share_in_window = 0.02;
// The plan changes when the run would miss its deadline by more than both of these. The second is
// a share of the time that is left, so that noise early in the run changes nothing.
constexpr double share_tolerated = 0.03;
constexpr double share_of_rest_tolerated = 0.1;

constexpr int most_planned_steps = 1'000'000'000;
constexpr double shortest_step_seconds = 1e-9;

// When the run would end if it had `steps` in all, with a validation after every `interval`
// steps and a final one.
double predicted_end(const RunState& state, int steps, double interval) {
  const double validations =
      1 + std::floor(std::max(steps - 1 - state.last_validated_step(), 0) / interval);
  const double work = steps - state.step + validations * state.pace.validation_steps;
  return state.seconds + work * state.pace.step_seconds;
}

// The most steps that end by the deadline, by bisection: those already taken, if no more do.
int steps_that_fit(const RunState& state, double interval) {
  int fits = state.step, too_many = most_planned_steps + 1;
  while (too_many - fits > 1) {
    const int middle = fits + (too_many - fits) / 2;
    const bool in_time = predicted_end(state, middle, interval) <= state.pace.deadline;
    (in_time ? fits : too_many) = middle;
  }
  return fits;
}

double time_steps(const Module& model, Optimizer& optimizer, Stepper& stepper, double budget,
                  const std::function<bool()>& interrupted) {
  const std::vector<NamedTensor> weights = clone_all(model.named_parameters());
  const std::vector<NamedTensor> history = clone_all(optimizer.state());
  const double seconds = std::min(share_spent_timing * budget, most_seconds_timing);
  const Stopwatch spent;
  const auto goes_on = [&](bool wanted) {
    return from_first(wanted && spent.seconds() < most_share_timing * budget && !interrupted());
  };

  // The first steps also fill the memory pool, so they count only if there is no time for others.
  // A rate of 0 does the same work as any other and cannot diverge.
  int step = 0;
  while (step == 0 || goes_on(spent.seconds() < seconds / 5)) stepper.take(++step, 0);
  double each = spent.seconds() / step;
  const Stopwatch timing;
  for (int timed = 0; goes_on(timed < fewest_steps_timed || spent.seconds() < seconds);) {
    stepper.take(++step, 0);
    each = timing.seconds() / ++timed;
  }

  assign_weights(model, weights, "train");
  optimizer.load_state(history);
  return std::max(each, shortest_step_seconds);
}

double time_validation(const TrainingTask& task, bool with_samples,
                       const std::function<bool()>& must_stop) {
  const Inference inference;
  const Stopwatch timing;
  run_until(must_stop, [&] {
    if (task.valid_loss) task.valid_loss();
    if (task.valid_score) task.valid_score();
    if (task.samples && with_samples) task.samples();
  });
  return timing.seconds();
}

}  // namespace

TimeBudget::TimeBudget(RunState& state, const Stepper& stepper)
    : state_(state),
      steps_per_validation_(steps_per_validation(stepper.options(), stepper.steps_per_epoch())),
      window_step_(state.step),
      window_seconds_(state.seconds) {}

int TimeBudget::review() {
  Pace& pace = state_.pace;
  const double budget = 60 * state_.minutes;

  // A window closes when it has taken its time, or should have: the second notices a machine that
  // has become faster.
  const int steps = state_.step - window_step_;
  const double seconds = state_.seconds - window_seconds_;
  if (std::max(seconds, steps * pace.step_seconds) >= share_in_window * budget) {
    pace.step_seconds = std::max(seconds / steps, shortest_step_seconds);
    window_step_ = state_.step;
    window_seconds_ = state_.seconds;
  }

  const int planned = state_.planned_steps;
  const double late = predicted_end(state_, planned, steps_per_validation_) - pace.deadline;
  const double rest = pace.deadline - state_.seconds;
  if (std::abs(late) <= std::max(share_tolerated * budget, share_of_rest_tolerated * rest)) {
    return planned;
  }
  // A shortened run still takes one more step, so that it ends at the bottom of its decay.
  const int fitting = steps_that_fit(state_, steps_per_validation_);
  return late > 0 ? std::min(planned, std::max(fitting, state_.step + 1))
                  : std::max(planned, fitting);
}

void TimeBudget::validated(double seconds) {
  const int steps = state_.step - window_step_;
  const double step_seconds = steps < fewest_steps_timed
                                  ? state_.pace.step_seconds
                                  : (state_.seconds - seconds - window_seconds_) / steps;
  state_.pace.validation_steps = seconds / std::max(step_seconds, shortest_step_seconds);
  window_seconds_ += seconds;
}

void make_first_plan(RunState& state, const Module& model, Optimizer& optimizer,
                     const TrainingTask& task, const TrainingOptions& options,
                     double closing_validations, const std::function<bool()>& interrupted) {
  const Stopwatch spent;
  const double budget = 60 * options.minutes, before = task.other_seconds + state.seconds;
  const std::string too_short =
      fmt::format("train: {} {:g} gives {:.3g} seconds, but starting took", option(".minutes"),
                  options.minutes, budget);
  if (from_first(before >= budget)) fail("{} {:.3g}; allow more time", too_short, before);

  Stepper stepper(model, optimizer, task, options);
  const double step_seconds = time_steps(model, optimizer, stepper, budget, interrupted);
  const auto must_stop = [&] { return interrupted() || before + spent.seconds() > budget; };
  const double validation_seconds =
      is_first_process() ? time_validation(task, !options.folder.empty(), must_stop) : 0;

  const double closing =
      std::min(closing_validations * validation_seconds, most_share_closing * budget);
  state.seconds += spent.seconds();
  state.pace = from_first(
      Pace{budget - task.other_seconds - closing, step_seconds, validation_seconds / step_seconds});
  state.planned_steps =
      from_first(steps_that_fit(state, steps_per_validation(options, stepper.steps_per_epoch())));
  if (state.planned_steps == 0) {
    fail("{} {:.3g}, a step takes {:.3g} and a validation at least {:.3g}; allow more time",
         too_short, task.other_seconds + state.seconds, step_seconds, validation_seconds);
  }
  state.plan = {{0, state.planned_steps}};
}

}  // namespace heed::detail
