#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "datasets/tokenizers/pipeline/section.hpp"

namespace heed::detail::pipeline {

// A model's tokens, as the file spells them. An id that has none has the empty string.
class Vocabulary {
 public:
  explicit Vocabulary(std::vector<std::string> tokens);
  static Vocabulary read(const Section& ids);  // {"token": id, ...}
  // The index refers to the strings, which a move leaves in place.
  Vocabulary(Vocabulary&&) = default;
  Vocabulary& operator=(Vocabulary&&) = default;

  std::optional<int> find(std::string_view token) const;  // the last, if it is listed twice
  // The tokens "<0x..>" for a text's bytes, if all of them exist.
  std::optional<std::vector<int>> find_bytes(std::string_view text) const;
  const std::vector<std::string>& tokens() const { return tokens_; }
  int count() const { return count_; }  // of entries in the file, which may skip ids

 private:
  std::vector<std::string> tokens_;
  std::unordered_map<std::string_view, int> ids_;
  int count_;
};

// The file's "model", which turns one word into tokens.
class WordModel {
 public:
  virtual ~WordModel() = default;

  // Appends the word's ids. It builds no token that `avoided` marks, unless that is empty.
  virtual void encode(std::string_view word, const std::vector<bool>& avoided,
                      std::vector<int>& ids) const = 0;
  virtual const Vocabulary& vocabulary() const = 0;
  virtual std::optional<int> unknown() const = 0;
};

}  // namespace heed::detail::pipeline
