#include "training/train.hpp"

#include <algorithm>
#include <climits>
#include <cmath>

#include "autograd/kernels/update.hpp"
#include "autograd/modes.hpp"
#include "training/checkpoint.hpp"
#include "training/interrupt.hpp"
#include "training/progress.hpp"
#include "training/report.hpp"
#include "training/run_folder.hpp"
#include "training/time_budget.hpp"

namespace heed {
namespace detail {
namespace {

constexpr double most_seconds_between_checkpoints = 100;
// Epochs shorter than this share a checkpoint, or a tiny corpus would spend its time saving.
constexpr double fewest_seconds_between_checkpoints = 1;

// Higher is better. With nothing to judge by, later is better.
double merit_of(const Validation& validation) {
  if (validation.valid_score) return *validation.valid_score;
  return validation.valid_loss ? -*validation.valid_loss : validation.step;
}

// One call of train().
class TrainingRun {
 public:
  TrainingRun(const Module& model, Optimizer& optimizer, const TrainingTask& task,
              const TrainingOptions& options)
      : model_(model),
        optimizer_(optimizer),
        task_(task),
        options_(options),
        writes_(!options.folder.empty() && is_first_process()),
        peak_rate_(optimizer.rate()),
        stepper_(model, optimizer, task, options),
        progress_(options.progress) {}
  ~TrainingRun() { optimizer_.set_rate(peak_rate_); }

  TrainingResult run() {
    std::optional<InterruptWatch> watch;
    if (options_.catch_interrupt) watch.emplace();
    begin();
    const Schedule schedule{std::min(options_.schedule.warmup, state_.planned_steps / 3),
                            options_.schedule.decay};

    const int first_step = state_.step + 1;
    while (state_.step < state_.planned_steps && !out_of_patience()) {
      const int step = state_.step + 1;
      const LossTotal loss =
          stepper_.take(step, peak_rate_ * rate_factor(schedule, step, state_.planned_steps));
      if (writes_ && step == first_step) check_room(options_.folder, most_bytes_saved());
      state_.step = step;
      state_.seconds = earlier_seconds_ + stopwatch_.seconds();
      state_.train_loss += loss;
      progress_.stepped(state_, loss);

      if (validation_is_due()) {
        validate();
      } else if (checkpoint_is_due()) {
        checkpoint();
      }
      if (from_first(watch && watch->interrupted()) && step < state_.planned_steps) {
        checkpoint();
        return end(TrainingEnd::interrupted);
      }
    }
    return end(state_.step < state_.planned_steps ? TrainingEnd::stopped_early
                                                  : TrainingEnd::finished);
  }

 private:
  // Starts afresh, or from the folder's checkpoint.
  void begin() {
    state_.settings = settings();
    if (options_.steps > 0) {
      state_.planned_steps = options_.steps;
    } else if (options_.minutes > 0) {
      state_.minutes = options_.minutes;
    } else if (options_.epochs <= INT_MAX / stepper_.steps_per_epoch()) {
      state_.planned_steps = options_.epochs * stepper_.steps_per_epoch();
    } else {
      fail("train: {} epochs are more than {} steps", options_.epochs, INT_MAX);
    }

    join_processes();
    if (writes_) {
      create_folder(options_.folder);
      lock_.emplace(options_.folder);
    }
    if (from_first(writes_ && options_.resume && is_present(options_.folder / checkpoint_file))) {
      state_ = load_checkpoint(options_.folder / checkpoint_file, model_, optimizer_, state_);
      earlier_seconds_ = state_.seconds;
      progress_.line(fmt::format("resumed at step {}", state_.step));
    }
    if (writes_) write_log(options_.folder / log_file, state_);  // a read-only folder fails now
    if (state_.planned_steps == 0) {
      state_.planned_steps = steps_within_budget(model_, optimizer_, task_, options_);
      progress_.line(
          fmt::format("{:g} minutes allow {} steps", state_.minutes, state_.planned_steps));
    }
  }

  // The model, and a checkpoint beside the one that it replaces. Each checkpoint has the weights,
  // the kept weights and the optimiser's buffers, which exist once it has taken a step.
  double most_bytes_saved() const {
    const auto weights = static_cast<double>(model_.parameter_count());
    double checkpoint = weights * (1.0 + std::min(options_.average, state_.planned_steps));
    for (const auto& [name, tensor] : optimizer_.state()) checkpoint += tensor.numel();
    return sizeof(float) * (2 * checkpoint + (task_.save ? weights : 0));
  }

  // All the processes must be making the same run, from the same weights.
  void join_processes() {
    if (process_count() == 1) return;
    Metadata mine = state_.settings;
    mine["length"] = fmt::format("{} steps or {} minutes", state_.planned_steps, state_.minutes);
    mine["parameters"] = fmt::format("{} numbers, {} tensors optimised", model_.parameter_count(),
                                     optimizer_.parameters().size());
    mine["validation loss"] = task_.valid_loss ? "yes" : "no";
    for (const auto& [name, value] :
         from_first(TensorFile{{}, is_first_process() ? mine : Metadata()}).metadata) {
      if (mine[name] != value) {
        fail("train: process {} differs from the first in {} ({}, against {})", process_rank(),
             name, mine[name], value);
      }
    }
    copy_weights_from_first(model_);
    progress_.line(fmt::format("{} processes share each batch", process_count()));
  }

  Metadata settings() const {
    Metadata all = task_.identity;
    const auto add = [&](const char* name, const auto& value) {
      all[name] = fmt::format("{}", value);
    };
    add("optimizer", optimizer_.settings());
    add("rate", peak_rate_);
    add("steps per epoch", stepper_.steps_per_epoch());
    add("accumulate", options_.accumulate);
    add("clip", options_.clip);
    add("warmup", options_.schedule.warmup);
    add("decay", static_cast<int>(options_.schedule.decay));
    add("seed", options_.seed);
    add("validation gap", options_.validation_gap);
    add("validate every", options_.validate_every);
    add("validation measure", task_.valid_score ? "score" : task_.valid_loss ? "loss" : "none");
    add("patience", options_.patience);
    add("keep", options_.keep == Keep::best ? "best" : "last");
    add("average", options_.average);
    return all;
  }

  bool epoch_is_over() const { return state_.step % stepper_.steps_per_epoch() == 0; }

  // This never looks at the clock, because validation decides which weights are kept.
  bool validation_is_due() const {
    if (state_.step == state_.planned_steps) return true;
    if (options_.validate_every > 0) return state_.step % options_.validate_every == 0;
    const int previous = state_.history.empty() ? 0 : state_.history.back().step;
    return epoch_is_over() && state_.step - previous >= options_.validation_gap;
  }

  bool checkpoint_is_due() const {
    return since_checkpoint_.seconds() >= (epoch_is_over() ? fewest_seconds_between_checkpoints
                                                           : most_seconds_between_checkpoints);
  }

  bool out_of_patience() const {
    return options_.patience > 0 && validations_since_best() >= options_.patience;
  }

  std::ptrdiff_t validations_since_best() const {
    const auto best = std::max_element(
        state_.history.begin(), state_.history.end(),
        [](const Validation& a, const Validation& b) { return merit_of(a) < merit_of(b); });
    return state_.history.end() - best - 1;
  }

  std::optional<double> measure(const std::function<double()>& function, const char* what) const {
    if (!function) return {};
    const Inference inference;
    const double value = from_first(is_first_process() ? function() : 0);
    if (!std::isfinite(value)) {
      fail("train: the validation {} is not finite at step {}", what, state_.step);
    }
    return value;
  }

  void validate() {
    Validation validation{.step = state_.step,
                          .epoch = stepper_.epoch_of(state_.step),
                          .train_loss = std::exchange(state_.train_loss, {}).mean(),
                          .valid_loss = measure(task_.valid_loss, "loss"),
                          .valid_score = measure(task_.valid_score, "score")};
    validation.seconds = state_.seconds = earlier_seconds_ + stopwatch_.seconds();
    state_.history.push_back(validation);
    keep_if_among_best(state_.kept, options_.average, model_, state_.step,
                       options_.keep == Keep::best ? merit_of(validation) : state_.step);

    // The checkpoint comes first, so that a folder with a saved model can always be resumed.
    checkpoint();
    if (writes_) write_log(options_.folder / log_file, state_);
    if (state_.kept.front().step == state_.step) save();
    report();
    const bool judged = validation.valid_loss || validation.valid_score;
    progress_.validated(state_, judged && validations_since_best() == 0);
  }

  void save() const {
    if (task_.save && is_first_process()) task_.save();
  }

  void report() const {
    if (!writes_) return;
    const Inference inference;
    write_report(options_.folder / report_file, state_,
                 task_.samples ? task_.samples() : std::vector<ReportSample>());
  }

  void checkpoint() {
    for (const auto& [name, weight] : model_.named_parameters()) {
      if (!std::isfinite(sum_of_squares(weight.data(), weight.numel()))) {
        fail("train: {} is not finite after step {}; a lower rate may help", name, state_.step);
      }
    }
    if (writes_) {
      save_checkpoint(options_.folder / checkpoint_file, model_, optimizer_, state_);
    }
    since_checkpoint_ = {};
  }

  TrainingResult end(TrainingEnd ending) {
    TrainingResult result{ending, state_.step, state_.planned_steps, state_.seconds,
                          state_.history};
    if (state_.kept.empty()) {
      result.kept_steps = {state_.step};  // interrupted before the first validation
    } else {
      load_average(model_, state_.kept);
      for (const Snapshot& snapshot : state_.kept) result.kept_steps.push_back(snapshot.step);
      std::sort(result.kept_steps.begin(), result.kept_steps.end());
    }
    model_.zero_grad();
    save();
    report();
    if (process_count() > 1) {
      const double percent = 100 / stopwatch_.seconds();
      progress_.line(fmt::format(
          "{:.1f}% of the time went on all-reduce, and {:.1f}% on waiting for other processes",
          percent * stepper_.exchange.summing_seconds,
          percent * stepper_.exchange.waiting_seconds));
    }
    if (ending == TrainingEnd::stopped_early) {
      progress_.line(
          fmt::format("stopped early: no new best in {} validations", options_.patience));
    }
    return result;
  }

  const Module& model_;
  Optimizer& optimizer_;
  const TrainingTask& task_;
  const TrainingOptions& options_;
  const bool writes_;  // to the folder
  const float peak_rate_;
  Stepper stepper_;
  Progress progress_;
  std::optional<FolderLock> lock_;
  RunState state_;
  double earlier_seconds_ = 0;  // before the resume
  Stopwatch stopwatch_, since_checkpoint_;
};

}  // namespace

void check_options(const TrainingOptions& options) {
  const auto at_least = [](int least, int value, const char* what) {
    if (value < least) fail("train: {} must be at least {}, got {}", what, least, value);
  };
  at_least(1, options.epochs, "epochs");
  at_least(0, options.steps, "steps");
  at_least(1, options.accumulate, "accumulate");
  at_least(0, options.schedule.warmup, "warmup");
  at_least(0, options.validation_gap, "validation_gap");
  at_least(0, options.validate_every, "validate_every");
  at_least(0, options.patience, "patience");
  at_least(1, options.average, "average");
  check_not_negative(options.minutes, "train", "minutes");
  check_not_negative(options.clip, "train", "clip");
  if (options.folder.empty()) {
    if (options.resume) fail("train: resuming needs a folder");
  } else if (!options.resume && is_first_process() &&
             is_present(options.folder / checkpoint_file)) {
    fail(
        "{} already holds a run; continue it with --resume (.resume in C++), or choose another "
        "folder",
        options.folder.string());
  }
}

}  // namespace detail

TrainingResult train(const Module& model, Optimizer& optimizer, const TrainingTask& task,
                     const TrainingOptions& options) {
  const detail::JointWork together;
  detail::check_options(options);
  if (options.patience > 0 && !task.valid_loss && !task.valid_score) {
    detail::fail("train: patience needs a validation loss or score");
  }
  return detail::TrainingRun(model, optimizer, task, options).run();
}

}  // namespace heed
