#pragma once

#include <filesystem>

#include "datasets/tokenizer.hpp"
#include "models/config_fields.hpp"
#include "models/translation/config.hpp"

// A translator's config in config.json, and the names of its choices there and on the command line.

namespace heed::detail {

const Names<Architecture>& architecture_names();
const Names<AttentionScore>& score_names();
const Names<Merge>& merge_names();
const Names<CellType>& cell_names();

void list_translator_fields(ConfigFields& field, TranslatorConfig& config);
std::string config_to_json(TranslatorConfig config);

// All of a translator's folder but the weights.
struct TranslatorFiles {
  TranslatorConfig config;
  Tokenizer tokenizer;
};
TranslatorFiles read_translator_files(const std::filesystem::path& folder);
void load_translator_weights(const TranslatorConfig& config, const Module& model,
                             const std::filesystem::path& folder);

}  // namespace heed::detail
