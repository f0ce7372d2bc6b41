#include "datasets/text/unicode.hpp"

#include <utf8proc.h>

#include <algorithm>
#include <array>

namespace heed::detail {
namespace {

// Takes one code point off the front, or one invalid byte, for which it returns -1.
int take_code_point(std::string_view& bytes) {
  utf8proc_int32_t c = -1;
  auto length = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(bytes.data()),
                                 static_cast<utf8proc_ssize_t>(bytes.size()), &c);
  bytes.remove_prefix(length > 0 ? length : 1);
  return length > 0 ? c : -1;
}

std::string_view category_of(char32_t c) { return utf8proc_category_string(static_cast<int>(c)); }

// Whether the first character of the range, leaving out accents and the like, has a case.
template <class Iterator>
bool cased_letter_follows(Iterator first, Iterator last) {
  first = std::find_if(first, last, [](char32_t c) {
    std::string_view category = category_of(c);
    return category != "Mn" && category != "Me" && category != "Cf" && category != "Lm" &&
           category != "Sk" &&
           std::u32string_view(U"'.:\u00B7\u0387\u2018\u2019").find(c) == std::u32string::npos;
  });
  if (first == last) return false;
  std::string_view category = category_of(*first);
  return category == "Lu" || category == "Ll" || category == "Lt";
}

}  // namespace

bool is_utf8(std::string_view bytes) {
  while (!bytes.empty()) {
    if (take_code_point(bytes) < 0) return false;
  }
  return true;
}

std::u32string code_points(std::string_view bytes) {
  std::u32string text;
  text.reserve(bytes.size());
  while (!bytes.empty()) {
    int c = take_code_point(bytes);
    text += c < 0 ? U'\uFFFD' : static_cast<char32_t>(c);
  }
  return text;
}

std::string to_utf8(std::u32string_view text) {
  std::string bytes;
  std::array<utf8proc_uint8_t, 4> buffer{};
  for (char32_t c : text) {
    auto length = utf8proc_encode_char(static_cast<int>(c), buffer.data());
    bytes.append(reinterpret_cast<const char*>(buffer.data()), length);
  }
  return bytes;
}

bool is_space(char32_t c) {
  if (c < 0x80) return (c >= 0x09 && c <= 0x0D) || (c >= 0x1C && c <= 0x20);
  return c == 0x85 || major_category(c) == 'Z';
}

std::vector<std::u32string_view> split_at_spaces(std::u32string_view text) {
  std::vector<std::u32string_view> words;
  std::size_t start = 0;
  for (std::size_t i = 0; i <= text.size(); ++i) {
    if (i < text.size() && !is_space(text[i])) continue;
    if (i > start) words.push_back(text.substr(start, i - start));
    start = i + 1;
  }
  return words;
}

std::u32string lower_case(std::u32string_view text) {
  std::u32string lower;
  for (auto at = text.begin(); at != text.end(); ++at) {
    if (*at == U'İ') {
      lower += U"i\u0307";
    } else if (*at == U'Σ' && cased_letter_follows(std::make_reverse_iterator(at), text.rend()) &&
               !cased_letter_follows(at + 1, text.end())) {
      lower += U'ς';
    } else {
      lower += static_cast<char32_t>(utf8proc_tolower(static_cast<int>(*at)));
    }
  }
  return lower;
}

bool is_invisible(char32_t c) {
  return c < 0x20 || (c >= 0x7F && c <= 0x9F) || c == 0xFEFF || is_space(c);
}

char major_category(char32_t c) { return category_of(c)[0]; }

bool is_decimal_digit(char32_t c) { return category_of(c) == "Nd"; }

bool is_chinese_character(char32_t c) {
  return (c >= 0x3400 && c <= 0x9FFF) || (c >= 0xF900 && c <= 0xFAFF) ||
         (c >= 0x20000 && c <= 0x3FFFF);
}

bool is_written_without_spaces(char32_t c) {
  return (c >= 0x0E00 && c <= 0x0EFF) ||  // Thai, Lao
         (c >= 0x1000 && c <= 0x109F) ||  // Myanmar
         (c >= 0x1780 && c <= 0x17FF) ||  // Khmer
         (c >= 0x3040 && c <= 0x30FF) ||  // kana
         is_chinese_character(c);
}

}  // namespace heed::detail
