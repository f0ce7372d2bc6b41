#pragma once

#include "training/snapshot.hpp"
#include "training/stepper.hpp"

namespace heed::detail {

// All that a run carries from step to step, apart from the weights and the optimiser's state.
// Data order, dropout and the rate are functions of `step`, so they need no saving.
struct RunState {
  Metadata settings = {};  // that a resumed run must share
  int planned_steps = 0;
  double minutes = 0;  // the budget that they came from, if any

  int step = 0;
  double seconds = 0;
  LossTotal train_loss = {};  // since the last validation
  std::vector<Validation> history = {};
  std::vector<Snapshot> kept = {};
};

// One safetensors file, with tensors "model/NAME", "optimizer/NAME" and "kept/STEP/NAME", and the
// rest of the state as JSON in its metadata.
void save_checkpoint(const std::filesystem::path& path, const Module& model,
                     const Optimizer& optimizer, const RunState& state);
// `wanted` has the settings and length of the run asked for. A checkpoint of any other run is an
// error that names the difference. Only the first process needs to have the file.
RunState load_checkpoint(const std::filesystem::path& path, const Module& model,
                         Optimizer& optimizer, const RunState& wanted);

// One line of JSON for each validation.
void write_log(const std::filesystem::path& path, const RunState& state);

}  // namespace heed::detail
