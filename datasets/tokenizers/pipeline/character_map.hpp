#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace heed::detail::pipeline {

// The Precompiled normaliser: SentencePiece's table of replacements, such as "ﬁ" to "fi".
// The SentencePiece library cannot stand in for this class. It replaces the longest match at each
// position, whereas `tokenizers` works on graphemes, and the two differ on combining marks.
class CharacterMap {
 public:
  explicit CharacterMap(std::string_view base64);

  std::string operator()(std::string_view text) const;

 private:
  void add_grapheme(std::string_view grapheme, std::string& output) const;
  // The replacement for the shortest prefix that has one.
  std::optional<std::string_view> find(std::string_view text) const;

  std::vector<std::uint32_t> trie_;
  std::string replacements_;  // each ends with a NUL
};

}  // namespace heed::detail::pipeline
