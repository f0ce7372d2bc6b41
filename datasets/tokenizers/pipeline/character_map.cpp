#include "datasets/tokenizers/pipeline/character_map.hpp"

#include <utf8proc.h>

#include "autograd/error.hpp"
#include "datasets/text/unicode.hpp"
#include "datasets/tokenizers/pipeline/characters.hpp"

namespace heed::detail::pipeline {
namespace {

constexpr std::size_t max_replacement_bytes = 64;  // the longest in NFKC has 33

[[noreturn]] void refuse_character_map() {
  fail("normalizer.Precompiled.precompiled_charsmap is damaged");
}

std::string decode_base64(std::string_view text) {
  constexpr std::string_view digits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string bytes;
  std::uint32_t bits = 0;
  int count = 0;
  for (const char c : text.substr(0, text.find_last_not_of('=') + 1)) {
    const std::size_t digit = digits.find(c);
    if (digit == digits.npos) refuse_character_map();
    bits = bits << 6 | static_cast<std::uint32_t>(digit);
    count += 6;
    if (count < 8) continue;
    count -= 8;
    bytes += static_cast<char>(bits >> count);
  }
  return bytes;
}

std::uint32_t little_endian_at(std::string_view bytes, std::size_t at) {
  std::uint32_t value = 0;
  for (int i = 3; i >= 0; --i) value = value << 8 | static_cast<unsigned char>(bytes[at + i]);
  return value;
}

// The trie is a double array in the layout of the darts-clone library. A node's child for a byte is
// at index node ^ offset ^ byte, and exists if its label is that byte. If a key ends at a node,
// its value is at node ^ offset.
std::uint32_t unit_offset(std::uint32_t unit) { return (unit >> 10) << ((unit & 0x200) >> 6); }
std::uint32_t unit_label(std::uint32_t unit) { return unit & 0x800000FF; }
bool unit_ends_key(std::uint32_t unit) { return (unit & 0x100) != 0; }
std::uint32_t unit_value(std::uint32_t unit) { return unit & 0x7FFFFFFF; }

}  // namespace

// The bytes are the trie's length, the trie, and the replacements.
CharacterMap::CharacterMap(std::string_view base64) {
  const std::string bytes = decode_base64(base64);
  const std::size_t length = bytes.size() < 4 ? 0 : little_endian_at(bytes, 0);
  if (length == 0 || length % 4 != 0 || length > bytes.size() - 4) refuse_character_map();
  trie_.reserve(length / 4);
  for (std::size_t at = 4; at < 4 + length; at += 4) trie_.push_back(little_endian_at(bytes, at));
  replacements_ = bytes.substr(4 + length);
}

std::optional<std::string_view> CharacterMap::find(std::string_view text) const {
  std::size_t children = unit_offset(trie_[0]);
  for (const unsigned char byte : text) {
    const std::size_t node = children ^ byte;
    if (byte == 0 || node >= trie_.size() || unit_label(trie_[node]) != byte) break;
    children = node ^ unit_offset(trie_[node]);
    if (!unit_ends_key(trie_[node])) continue;
    if (children >= trie_.size() || unit_value(trie_[children]) >= replacements_.size()) {
      refuse_character_map();
    }
    const std::string_view replacement = replacements_.c_str() + unit_value(trie_[children]);
    if (replacement.size() > max_replacement_bytes || !is_utf8(replacement)) refuse_character_map();
    return replacement;
  }
  return std::nullopt;
}

// As in `tokenizers`, a grapheme of under six bytes is replaced whole if any prefix of it is in the
// table. Otherwise its characters are looked up one by one.
void CharacterMap::add_grapheme(std::string_view grapheme, std::string& output) const {
  if (const auto whole = grapheme.size() < 6 ? find(grapheme) : std::nullopt) {
    output += *whole;
    return;
  }
  while (!grapheme.empty()) {
    const std::string_view character = first_character(grapheme);
    output += find(character).value_or(character);
    grapheme.remove_prefix(character.size());
  }
}

std::string CharacterMap::operator()(std::string_view text) const {
  std::string output;
  std::size_t start = 0;
  utf8proc_int32_t previous = 0, state = 0;
  for (std::size_t at = 0; at < text.size();) {
    const std::string_view character = first_character(text.substr(at));
    const auto c = static_cast<utf8proc_int32_t>(code_point_of(character));
    if (at > 0 && utf8proc_grapheme_break_stateful(previous, c, &state)) {
      add_grapheme(text.substr(start, at - start), output);
      start = at;
      state = 0;
    }
    previous = c;
    at += character.size();
  }
  add_grapheme(text.substr(start), output);
  return output;
}

}  // namespace heed::detail::pipeline
