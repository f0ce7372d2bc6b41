#pragma once

#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "datasets/tokenizers/backend.hpp"

// Tokenizers that look each token up whole: the kinds word, spaced and character.

namespace heed::detail {

// normalize_text(), for each line by itself if lines are kept.
std::string normalize_for(const TokenizerOptions& options, std::string_view text);

// The tokens from id 4, for normalised texts: commonest first, and ties in byte order.
std::vector<std::string> train_words(const std::vector<std::string>& texts,
                                     const TokenizerOptions& options);

struct WordList {
  TokenizerOptions options;
  std::vector<std::string> tokens;  // from id 4
};

// heed's own tokenizer.json. `name` stands for the file in errors.
WordList read_word_list(const nlohmann::json& json, const std::string& name);
std::string word_list_file(const WordList& list);

std::unique_ptr<TokenizerBackend> word_backend(const WordList& list);

}  // namespace heed::detail
