#pragma once

#include <filesystem>
#include <functional>

#include "training/run_state.hpp"

namespace heed::detail {

// One safetensors file, with tensors "model/NAME", "optimizer/NAME", "average/NAME" and
// "kept/STEP/NAME", and the rest of the state as JSON in its metadata.
void save_checkpoint(const std::filesystem::path& path, const Module& model,
                     const Optimizer& optimizer, const RunState& state);
// `check` sees the saved state, without its weights, before the model or the optimiser changes.
// Only the first process needs to have the file.
RunState load_checkpoint(const std::filesystem::path& path, const Module& model,
                         Optimizer& optimizer, const std::function<void(const RunState&)>& check);
// The state's options alone.
Metadata options_in_checkpoint(const std::filesystem::path& path);

// One line of JSON for each validation.
void write_log(const std::filesystem::path& path, const RunState& state);

}  // namespace heed::detail
