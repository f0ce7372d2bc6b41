#pragma once

#include "training/stepper.hpp"

namespace heed::detail {

// How many steps fit in options.minutes, along with their validations and this measurement.
// It takes a few real steps, then puts the model and the optimiser back as they were.
int steps_within_budget(const Module& model, Optimizer& optimizer, const TrainingTask& task,
                        const TrainingOptions& options);

}  // namespace heed::detail
