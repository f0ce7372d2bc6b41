#pragma once

#include <vector>

#include "training/exchange.hpp"
#include "training/plan.hpp"
#include "training/snapshot.hpp"
#include "training/train.hpp"

namespace heed::detail {

// What a run with a budget in minutes knows about its own speed.
struct Pace {
  double deadline = 0;      // when it should end, in the seconds of RunState
  double step_seconds = 0;  // as last measured
  // A validation's cost in steps, which stays the same when the machine's load changes.
  double validation_steps = 0;
};

// All that a run carries from step to step, apart from the weights and the optimiser's state.
// Data order, dropout and the rate are functions of `step` and the plan, so they need no saving.
struct RunState {
  Metadata settings = {};  // that a resumed run must share
  int planned_steps = 0;
  double minutes = 0;  // the budget that they came from, if any

  int step = 0;
  double seconds = 0;
  LossTotal train_loss = {};  // since the last validation
  std::vector<Validation> history = {};
  std::vector<Snapshot> kept = {};

  // Release 1.0 saved none of these. Its runs keep the length that they first planned.
  Plan plan = {};  // empty for a run of set steps or epochs
  Pace pace = {};
  Metadata options = {};                         // see RunHooks
  std::vector<NamedTensor> moving_average = {};  // its state(), if the run keeps one

  int last_validated_step() const { return history.empty() ? 0 : history.back().step; }
};

}  // namespace heed::detail
