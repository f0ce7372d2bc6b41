#pragma once

#include <algorithm>
#include <filesystem>
#include <memory>
#include <string>

#include "models/causal/causal_model.hpp"
#include "models/io/model_folder.hpp"
#include "models/language/recurrent_language_model.hpp"
#include "models/language/transformer_language_model.hpp"
#include "models/translation/config_file.hpp"

namespace heed::cli {

// The folder's LanguageModel, of the kind that the course trains. It is null for a folder in
// Hugging Face's layout, and any other model is an error.
inline std::unique_ptr<LanguageModel> load_course_language_model(
    const std::filesystem::path& folder) {
  if (detail::holds_causal_model(folder)) return nullptr;
  detail::ConfigFields config(detail::read_config_text(folder),
                              (folder / detail::config_file).string());
  if (config.has("model_type") || !config.has("architecture")) return nullptr;
  std::string architecture;
  config("architecture", architecture);
  if (architecture == "transformer-language-model") {
    return std::make_unique<TransformerLanguageModel>(TransformerLanguageModel::load(folder));
  }
  if (architecture == "recurrent-language-model") {
    return std::make_unique<RecurrentLanguageModel>(RecurrentLanguageModel::load(folder));
  }
  const auto& translators = detail::architecture_names();
  const bool translates = std::ranges::any_of(
      translators, [&](const auto& name) { return name.first == architecture; });
  detail::fail("{} holds a model of the kind \"{}\", which is not a language model{}",
               folder.string(), architecture, translates ? "; use `heed translate`" : "");
}

}  // namespace heed::cli
