#pragma once

#include "models/translation/config_file.hpp"

// A T5 model's folder is Hugging Face's, whether heed reads it or writes it: config.json with their
// keys, spiece.model and model.safetensors.

namespace heed::detail {

TranslatorFiles read_t5_files(const std::filesystem::path& folder, ConfigFields& reader);
void load_t5_weights(const Module& model, const std::filesystem::path& path);
void save_t5(const std::filesystem::path& folder, TranslatorConfig config,
             const Tokenizer& tokenizer, const Module& model);

}  // namespace heed::detail
