#pragma once

#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include "models/translation/config.hpp"

// A model folder holds all that is needed to use a translator: config.json, the tokenizer's file
// and model.safetensors. Translator::save() and Translator::load() are the way in and out.

namespace heed {

class Tokenizer;

// The names of a config's choices, in config.json and on the command line.
std::string to_string(Architecture architecture);
std::string to_string(AttentionScore score);
std::string to_string(Merge merge);
std::string to_string(CellType cell);

namespace detail {

template <class Choice>
using Names = std::vector<std::pair<std::string, Choice>>;

const Names<Architecture>& architecture_names();
const Names<AttentionScore>& score_names();
const Names<Merge>& merge_names();
const Names<CellType>& cell_names();

inline constexpr int model_format_version = 1;
inline constexpr const char* config_file = "config.json";
inline constexpr const char* weights_file = "model.safetensors";

// The text of config.json, and back. `origin` is the file that errors name.
std::string config_to_json(const ModelConfig& config);
ModelConfig config_from_json(const std::string& text, const std::string& origin);

// Creates the folder if need be, and replaces each file atomically.
void write_model_folder(const std::filesystem::path& folder, const ModelConfig& config,
                        const Tokenizer& tokenizer, const Module& model);
ModelConfig read_model_config(const std::filesystem::path& folder);
Tokenizer read_model_tokenizer(const std::filesystem::path& folder);

}  // namespace detail
}  // namespace heed
