#include "datasets/tokenizers/pipeline/characters.hpp"

#include <utf8proc.h>

#include <array>

#include "autograd/error.hpp"
#include "datasets/text/unicode.hpp"

namespace heed::detail::pipeline {
namespace {

// The length of the first character, or a negative number if it is not UTF-8.
utf8proc_ssize_t read_character(std::string_view text, utf8proc_int32_t& c) {
  return utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text),
                          &c);
}

bool is_continuation(char byte) { return (static_cast<unsigned char>(byte) & 0xC0) == 0x80; }

bool is_white_space(std::string_view character) {
  const char32_t c = code_point_of(character);
  return is_space(c) && (c < 0x1C || c > 0x1F);
}

// GPT-2's alphabet. A byte that is a visible Latin-1 character stands for itself, and the other 68
// take the code points from 256 on, in order.
struct ByteAlphabet {
  constexpr ByteAlphabet() {
    bytes.fill(-1);
    char32_t spare = 256;
    for (int byte = 0; byte < 256; ++byte) {
      const bool visible = (byte > ' ' && byte < 0x7F) || (byte > 0xA0 && byte != 0xAD);
      letters[byte] = visible ? static_cast<char32_t>(byte) : spare++;
      bytes[letters[byte]] = byte;
    }
  }

  std::array<char32_t, 256> letters{};
  std::array<int, 256 + 68> bytes{};  // by code point
};

constexpr ByteAlphabet byte_alphabet;

}  // namespace

void require_utf8(std::string_view text, std::string_view what) {
  for (std::size_t at = 0; at < text.size();) {
    utf8proc_int32_t c = 0;
    const utf8proc_ssize_t length = read_character(text.substr(at), c);
    if (length <= 0) {
      fail("{} is not UTF-8: byte {} is 0x{:02X}", what, at + 1,
           static_cast<unsigned char>(text[at]));
    }
    at += length;
  }
}

std::string_view first_character(std::string_view text) {
  std::size_t length = 1;
  while (length < text.size() && is_continuation(text[length])) ++length;
  return text.substr(0, length);
}

std::string_view last_character(std::string_view text) {
  std::size_t start = text.size() - 1;
  while (start > 0 && is_continuation(text[start])) --start;
  return text.substr(start);
}

char32_t code_point_of(std::string_view character) {
  if (character.size() == 1) return static_cast<unsigned char>(character[0]);
  utf8proc_int32_t c = 0;
  read_character(character, c);
  return static_cast<char32_t>(c);
}

std::string_view without_leading_space(std::string_view text) {
  while (!text.empty() && is_white_space(first_character(text))) {
    text.remove_prefix(first_character(text).size());
  }
  return text;
}

std::string_view without_trailing_space(std::string_view text) {
  while (!text.empty() && is_white_space(last_character(text))) {
    text.remove_suffix(last_character(text).size());
  }
  return text;
}

bool is_word_character(char32_t c) {
  const std::string_view category = utf8proc_category_string(static_cast<int>(c));
  const bool enclosed_letter = (c >= 0x24B6 && c <= 0x24E9) || (c >= 0x1F130 && c <= 0x1F149) ||
                               (c >= 0x1F150 && c <= 0x1F169) || (c >= 0x1F170 && c <= 0x1F189);
  const bool joiner = c == 0x200C || c == 0x200D;
  return category[0] == 'L' || category[0] == 'M' || category == "Nd" || category == "Nl" ||
         category == "Pc" || enclosed_letter || joiner;
}

std::string spell_bytes(std::string_view bytes) {
  std::u32string letters;
  letters.reserve(bytes.size());
  for (const unsigned char byte : bytes) letters += byte_alphabet.letters[byte];
  return to_utf8(letters);
}

std::optional<std::string> bytes_spelled_by(std::string_view token) {
  std::string bytes;
  while (!token.empty()) {
    const std::string_view letter = first_character(token);
    token.remove_prefix(letter.size());
    const char32_t c = code_point_of(letter);
    if (c >= byte_alphabet.bytes.size() || byte_alphabet.bytes[c] < 0) return std::nullopt;
    bytes += static_cast<char>(byte_alphabet.bytes[c]);
  }
  return bytes;
}

std::string fallback_token(unsigned char byte) { return fmt::format("<0x{:02X}>", byte); }

}  // namespace heed::detail::pipeline
