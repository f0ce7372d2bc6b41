#pragma once

#include "training/run_hooks.hpp"
#include "training/stepper.hpp"

// What makes two runs the same run. Checkpoints hold these settings, so their names and the form of
// their values never change.

namespace heed::detail {

// The state of the run asked for, before its first step. A budget in minutes has no steps yet.
RunState wanted_run(const Optimizer& optimizer, const TrainingTask& task,
                    const TrainingOptions& options, const Stepper& stepper);

// An error that names the differences, unless the run saved in `folder` is the one wanted.
void check_same_run(const RunState& saved, const RunState& wanted,
                    const std::filesystem::path& folder, const RunHooks& hooks);

// An error unless this process is making the same run as the first.
void check_same_as_first_process(const RunState& wanted, const Module& model,
                                 const Optimizer& optimizer, const TrainingTask& task);

// The settings as people read them: a decay by its name, and with the run's length, in the unit
// that `wanted` has.
Metadata readable_settings(const RunState& state, const RunState& wanted);

// Such as "rate (was 0.1, now 0.2), seed (was 1, now 2)"; empty if there are none.
std::string list_differences(const Metadata& before, const Metadata& now);

// Those of the readable settings that come from a recipe's TrainingOptions, under their options'
// names, such as ".training.seed".
Metadata options_of_loop(const Metadata& settings);
// list_differences() of options, each named as the caller knows it: see option().
std::string list_changed_options(const Metadata& before, const Metadata& now);

}  // namespace heed::detail
