#include "datasets/tokenizers/pipeline/vocabulary.hpp"

#include <algorithm>
#include <bit>
#include <functional>

#include "autograd/error.hpp"
#include "datasets/tokenizers/backend.hpp"
#include "datasets/tokenizers/pipeline/characters.hpp"

namespace heed::detail::pipeline {

Vocabulary::Vocabulary(std::vector<std::string> tokens)
    : tokens_(std::move(tokens)), count_(static_cast<int>(tokens_.size())) {
  if (count_ == 0 || count_ > max_tokenizer_size) {
    fail("model.vocab must have from 1 to {} tokens, but has {}", max_tokenizer_size, count_);
  }
  slots_.assign(std::bit_ceil(3 * tokens_.size()), -1);
  for (int id = 0; id < count_; ++id) {
    if (!tokens_[id].empty()) slots_[slot_of(tokens_[id])] = id;
  }
}

Vocabulary Vocabulary::of_ids(const std::vector<std::pair<std::string, int>>& ids) {
  std::vector<std::string> tokens(ids.size());
  std::ptrdiff_t named = 0;
  for (const auto& [token, id] : ids) {
    if (id >= std::ssize(tokens)) tokens.resize(id + 1);
    if (!tokens[id].empty()) {
      fail("model.vocab gives the id {} to both \"{:.100}\" and \"{:.100}\"", id, tokens[id],
           token);
    }
    tokens[id] = token;
    named += token.empty() ? 0 : 1;
  }
  Vocabulary vocabulary(std::move(tokens));
  if (std::ranges::count_if(vocabulary.slots_, [](int id) { return id >= 0; }) != named) {
    fail("model.vocab lists a token twice");
  }
  vocabulary.count_ = static_cast<int>(ids.size());
  return vocabulary;
}

// The slot that holds the token, or else the empty one where it would go.
std::size_t Vocabulary::slot_of(std::string_view token) const {
  const std::size_t mask = slots_.size() - 1;
  const std::size_t hash = std::hash<std::string_view>()(token);
  const std::size_t step = hash / slots_.size() | 1;  // an odd step reaches every slot
  std::size_t slot = hash & mask;
  // At most a third of the slots are full, so only tokens chosen to collide reach the limit.
  for (int probes = 0; probes < 100; ++probes, slot = (slot + step) & mask) {
    if (slots_[slot] < 0 || tokens_[slots_[slot]] == token) return slot;
  }
  fail("model.vocab has too many tokens with the same hash");
}

std::optional<int> Vocabulary::find(std::string_view token) const {
  const int id = slots_[slot_of(token)];
  return id < 0 ? std::nullopt : std::optional(id);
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
