#include "datasets/tokenizers/pipeline/vocabulary.hpp"

#include <nlohmann/json.hpp>
#include <utility>

#include "autograd/error.hpp"
#include "datasets/tokenizers/backend.hpp"
#include "datasets/tokenizers/pipeline/characters.hpp"

namespace heed::detail::pipeline {

Vocabulary::Vocabulary(std::vector<std::string> tokens)
    : tokens_(std::move(tokens)), count_(static_cast<int>(tokens_.size())) {
  if (count_ == 0 || count_ > max_tokenizer_size) {
    fail("model.vocab must have from 1 to {} tokens, but has {}", max_tokenizer_size, count_);
  }
  ids_.reserve(tokens_.size());
  for (int id = 0; id < count_; ++id) {
    if (!tokens_[id].empty()) ids_[tokens_[id]] = id;
  }
}

Vocabulary Vocabulary::read(const Section& ids) {
  std::vector<std::string> tokens(ids.json().size());
  for (auto entry = ids.json().begin(); entry != ids.json().end(); ++entry) {
    const int id = read_id(entry.value(), "model.vocab");
    if (id >= std::ssize(tokens)) tokens.resize(id + 1);
    if (!tokens[id].empty()) {
      fail("model.vocab gives the id {} to both \"{:.100}\" and \"{:.100}\"", id, tokens[id],
           entry.key());
    }
    tokens[id] = entry.key();
  }
  Vocabulary vocabulary(std::move(tokens));
  vocabulary.count_ = static_cast<int>(ids.json().size());
  return vocabulary;
}

std::optional<int> Vocabulary::find(std::string_view token) const {
  const auto found = ids_.find(token);
  return found == ids_.end() ? std::nullopt : std::optional(found->second);
}

std::optional<std::vector<int>> Vocabulary::find_bytes(std::string_view text) const {
  std::vector<int> ids;
  ids.reserve(text.size());
  for (const unsigned char byte : text) {
    const std::optional<int> id = find(fallback_token(byte));
    if (!id) return std::nullopt;
    ids.push_back(*id);
  }
  return ids;
}

}  // namespace heed::detail::pipeline
