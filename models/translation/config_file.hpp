#pragma once

#include <filesystem>

#include "datasets/tokenizers/tokenizer.hpp"
#include "models/io/config_fields.hpp"
#include "models/translation/config.hpp"

// A translator's config in config.json, and the names of its choices there and on the command line.

namespace heed::detail {

const Names<Architecture>& architecture_names();
const Names<AttentionScore>& score_names();
const Names<Merge>& merge_names();
const Names<CellType>& cell_names();

void list_translator_fields(ConfigFields& field, TranslatorConfig& config);
// The part of that list that a folder in Hugging Face's layout has too, under other keys.
void list_length_limit(ConfigFields& field, TranslatorConfig& config, const char* ratio_key,
                       const char* margin_key);
// The fields that identify a model in training. The length limit is left out, as it is no setting
// of a run and does not bear on the weights.
std::string config_to_json(TranslatorConfig config);

// All of a translator's folder but the weights, which are checked to be large enough for the
// config and to belong with the tokenizer.
struct TranslatorFiles {
  TranslatorConfig config;
  Tokenizer tokenizer;
};
TranslatorFiles read_translator_files(const std::filesystem::path& folder);
void load_translator_weights(const TranslatorConfig& config, const Module& model,
                             const std::filesystem::path& folder);

}  // namespace heed::detail
