#pragma once

#include <string>

#include "training/run_state.hpp"
#include "training/train_generator.hpp"

// What makes two runs of train_generator() the same, and their differences, named by the options of
// a recipe.

namespace heed::detail {

// The part of a run's settings that comes from the model and the tokenizer as they start.
Metadata generator_identity(const Llama& model, const Tokenizer& tokenizer,
                            const GeneratorRecipe& recipe);

// The options whose values the settings do not show one by one.
Metadata generator_options(const GeneratorRecipe& recipe);

// Such as ".model.dropout (was 0.1, now 0.2); ...", with advice.
std::string generator_differences(const RunState& saved, const RunState& wanted);

}  // namespace heed::detail
