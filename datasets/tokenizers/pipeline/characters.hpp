#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

// Characters as `tokenizers` classes and spells them.

namespace heed::detail::pipeline {

// The error gives the first bad byte. `what` is the text's name, as in "Tokenizer::encode: the
// text".
void require_utf8(std::string_view text, std::string_view what);

// These take valid UTF-8 that is not empty.
std::string_view first_character(std::string_view text);
std::string_view last_character(std::string_view text);
char32_t code_point_of(std::string_view character);

// Unicode's White_Space property, which lacks four control characters that is_space() accepts.
std::string_view without_leading_space(std::string_view text);
std::string_view without_trailing_space(std::string_view text);
// A letter, mark, digit or connector: \w in Unicode Technical Standard 18.
bool is_word_character(char32_t c);

// A byte-level vocabulary spells each byte as one visible character, so that " the" is "Ġthe".
std::string spell_bytes(std::string_view bytes);
// The reverse. There is nothing if a character is not one of the 256.
std::optional<std::string> bytes_spelled_by(std::string_view token);

// With byte fallback, a vocabulary has a token such as "<0x0A>" for each byte.
std::string fallback_token(unsigned char byte);

}  // namespace heed::detail::pipeline
