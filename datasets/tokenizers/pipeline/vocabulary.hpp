#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace heed::detail::pipeline {

// A model's tokens, as the file spells them. An id that has none has the empty string.
class Vocabulary {
 public:
  explicit Vocabulary(std::vector<std::string> tokens);
  static Vocabulary of_ids(const std::vector<std::pair<std::string, int>>& ids);

  std::optional<int> find(std::string_view token) const;  // the last, if it is listed twice
  // The tokens "<0x..>" for a text's bytes, if all of them exist.
  std::optional<std::vector<int>> find_bytes(std::string_view text) const;
  const std::vector<std::string>& tokens() const { return tokens_; }
  int count() const { return count_; }  // of entries in the file, which may skip ids

 private:
  std::size_t slot_of(std::string_view token) const;

  std::vector<std::string> tokens_;
  // A hash table of ids with double hashing, in which -1 is an empty slot. Unlike
  // std::unordered_map, it does not allocate each entry, which matters when loading.
  std::vector<int> slots_;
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
