#include "training/run_identity.hpp"

#include <algorithm>
#include <climits>

#include "autograd/precision.hpp"
#include "datasets/option_name.hpp"

namespace heed::detail {
namespace {

Metadata settings_of(const Optimizer& optimizer, const TrainingTask& task,
                     const TrainingOptions& options, const Stepper& stepper) {
  Metadata all = task.identity;
  const auto add = [&](const char* name, const auto& value) {
    all[name] = fmt::format("{}", value);
  };
  add("optimizer", optimizer.settings());
  add("rate", optimizer.rate());
  add("steps per epoch", stepper.steps_per_epoch());
  add("accumulate", options.accumulate);
  add("clip", options.clip);
  add("warmup", options.schedule.warmup);
  add("decay", static_cast<int>(options.schedule.decay));
  add("seed", options.seed);
  add("validation gap", options.validation_gap);
  add("validate every", options.validate_every);
  add("validation measure", task.valid_score ? "score" : task.valid_loss ? "loss" : "none");
  add("patience", options.patience);
  add("keep", options.keep == Keep::best ? "best" : "last");
  add("average", options.average);
  // Release 1.0 had none of these, so they are left out unless they are used.
  if (modes.precision != Precision::float32) add("precision", precision_name(modes.precision));
  if (options.moving_average > 0) add("moving average", options.moving_average);
  if (const std::string groups = optimizer.group_settings(); !groups.empty()) {
    add("parameter groups", groups);
  }
  return all;
}

}  // namespace

RunState wanted_run(const Optimizer& optimizer, const TrainingTask& task,
                    const TrainingOptions& options, const Stepper& stepper) {
  RunState state{settings_of(optimizer, task, options, stepper)};
  if (!options.plan.empty()) {
    state.plan = options.plan;
    state.planned_steps = options.plan.at(0);
  } else if (options.steps > 0) {
    state.planned_steps = options.steps;
  } else if (options.minutes > 0) {
    state.minutes = options.minutes;
  } else if (options.epochs <= INT_MAX / stepper.steps_per_epoch()) {
    state.planned_steps = options.epochs * stepper.steps_per_epoch();
  } else {
    fail("train: {} epochs are more than {} steps", options.epochs, INT_MAX);
  }
  return state;
}

Metadata readable_settings(const RunState& state, const RunState& wanted) {
  Metadata all = state.settings;
  for (const auto& [decay, name] : {std::pair{Decay::constant, "constant"},
                                    {Decay::linear, "linear"},
                                    {Decay::cosine, "cosine"},
                                    {Decay::inverse_sqrt, "inverse-sqrt"}}) {
    if (all["decay"] == std::to_string(static_cast<int>(decay))) all["decay"] = name;
  }
  // A length is compared in the terms that both runs have, or else in those that describe it.
  const bool both_planned = !wanted.plan.empty() && !state.plan.empty();
  const bool replanned = state.plan.size() > 1;
  if (state.minutes > 0 &&
      (wanted.minutes > 0 || (!both_planned && (replanned || state.planned_steps == 0)))) {
    all["minutes"] = fmt::format("{}", state.minutes);
  } else if (both_planned || replanned) {
    all["plan"] = plan_text(state.plan);
  } else {
    all["steps"] = std::to_string(state.planned_steps);
  }
  return all;
}

std::string list_differences(const Metadata& before, const Metadata& now) {
  const auto value_in = [](const Metadata& all, const std::string& name) {
    return all.contains(name) ? all.at(name) : "unset";
  };
  Metadata both = before;
  both.insert(now.begin(), now.end());
  std::string list;
  for (const auto& [name, value] : both) {
    if (value_in(before, name) == value_in(now, name)) continue;
    list += fmt::format("{}{} (was {}, now {})", list.empty() ? "" : ", ", name,
                        value_in(before, name), value_in(now, name));
  }
  return list;
}

Metadata options_of_loop(const Metadata& settings) {
  Metadata options = {{".training.precision", "float32"}};  // the settings leave this value out
  for (const char* field :
       {"accumulate", "average", "clip", "schedule.decay", "keep", "minutes", "moving_average",
        "patience", "plan", "precision", "seed", "steps", "validate_every", "schedule.warmup"}) {
    std::string setting = field;  // "validate every", "warmup"
    setting.erase(0, setting.find('.') + 1);
    std::ranges::replace(setting, '_', ' ');
    if (settings.contains(setting)) {
      options[fmt::format(".training.{}", field)] = settings.at(setting);
    }
  }
  return options;
}

std::string list_changed_options(const Metadata& before, const Metadata& now) {
  const auto respelled = [](const Metadata& options) {
    Metadata named;
    for (const auto& [name, value] : options) named[option(name)] = value;
    return named;
  };
  return list_differences(respelled(before), respelled(now));
}

void check_same_run(const RunState& saved, const RunState& wanted,
                    const std::filesystem::path& folder, const RunHooks& hooks) {
  const std::string differences =
      list_differences(readable_settings(saved, wanted), readable_settings(wanted, wanted));
  if (differences.empty()) return;
  fail("cannot resume {}: that run differs in {}", folder.string(),
       hooks.differences
           ? hooks.differences(saved, wanted)
           : differences + "; to train its weights further, load them and use another folder");
}

void check_same_as_first_process(const RunState& wanted, const Module& model,
                                 const Optimizer& optimizer, const TrainingTask& task) {
  Metadata mine = readable_settings(wanted, wanted);
  mine["parameters"] = fmt::format("{} numbers, {} tensors optimised", model.parameter_count(),
                                   optimizer.parameters().size());
  mine["validation loss"] = task.valid_loss ? "yes" : "no";
  for (const auto& [name, value] :
       from_first(TensorFile{{}, is_first_process() ? mine : Metadata()}).metadata) {
    if (mine[name] != value) {
      fail("train: process {} differs from the first in {} ({}, against {})", process_rank(), name,
           mine[name], value);
    }
  }
}

}  // namespace heed::detail
