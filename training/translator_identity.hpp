#pragma once

#include "training/run_state.hpp"
#include "training/train_translator.hpp"

// What makes two runs of train_translator() the same, and their differences, named by the
// options of a recipe.

namespace heed::detail {

// The part of a run's settings that comes from the translator as it starts.
Metadata translator_identity(const Translator& translator, const TranslatorRecipe& recipe);

// The options whose values the settings show only through a checksum or a count.
Metadata options_behind_checksums(const TranslatorRecipe& recipe);

// Such as ".model.dropout (was 0.1, now 0.2); ...", with advice on how to train `folder` further.
std::string differences_as_options(const RunState& saved, const RunState& wanted,
                                   const std::filesystem::path& folder);

}  // namespace heed::detail
