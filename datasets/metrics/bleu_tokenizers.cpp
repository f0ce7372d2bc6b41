#include "datasets/metrics/bleu_tokenizers.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>
#include <utility>

#include "datasets/text/unicode.hpp"

namespace heed::detail {
namespace {

void replace_for_13a(std::u32string& text, std::u32string_view from, std::u32string_view to) {
  for (auto at = text.find(from); at != std::u32string::npos;
       at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
}

// Puts spaces around character `which` (0 or 1) of each matching pair. As with a regular
// expression, matches do not overlap.
template <class Matches>
std::u32string space_out_pairs(const std::u32string& text, int which, Matches matches) {
  std::u32string spaced;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (i + 1 < text.size() && matches(text[i], text[i + 1])) {
      if (which == 0) spaced += U' ';
      spaced += {text[i], U' ', text[i + 1]};
      if (which == 1) spaced += U' ';
      ++i;
    } else {
      spaced += text[i];
    }
  }
  return spaced;
}

template <class Matches>
std::u32string space_out_each(const std::u32string& text, Matches matches) {
  std::u32string spaced;
  for (const char32_t c : text) {
    if (matches(c)) {
      spaced += {U' ', c, U' '};
    } else {
      spaced += c;
    }
  }
  return spaced;
}

// The rules of WMT's mteval-v13a: ASCII punctuation stands alone, except for apostrophes, for
// points and commas between digits, and for hyphens that do not follow a digit.
std::u32string space_out_ascii_punctuation(std::u32string text) {
  const auto symbol = [](char32_t c) {
    return std::u32string_view(U"!\"#$%&()*+/:;<=>?@[\\]^_`{|}~").find(c) != std::u32string::npos;
  };
  const auto digit = [](char32_t c) { return c >= U'0' && c <= U'9'; };
  const auto point = [](char32_t c) { return c == U'.' || c == U','; };
  text = space_out_each(text, symbol);
  text = space_out_pairs(text, 1, [&](char32_t a, char32_t b) { return !digit(a) && point(b); });
  text = space_out_pairs(text, 0, [&](char32_t a, char32_t b) { return point(a) && !digit(b); });
  return space_out_pairs(text, 1, [&](char32_t a, char32_t b) { return digit(a) && b == U'-'; });
}

std::u32string space_out_13a(std::u32string text) {
  replace_for_13a(text, U"<skipped>", U"");
  replace_for_13a(text, U"-\n", U"");
  replace_for_13a(text, U"&quot;", U"\"");
  replace_for_13a(text, U"&amp;", U"&");
  replace_for_13a(text, U"&lt;", U"<");
  replace_for_13a(text, U"&gt;", U">");
  return space_out_ascii_punctuation(U' ' + text + U' ');
}

// The characters that sacreBLEU's zh makes tokens of. It means the first range to be the ideographs
// from U+20000, but as written it covers general punctuation and symbols instead. Published scores
// depend on that.
bool stands_alone_in_zh(char32_t c) {
  constexpr std::array<std::pair<char32_t, char32_t>, 13> ranges = {{{0x2001, 0x2A6D},
                                                                     {0x2E80, 0x2FDF},
                                                                     {0x2FF0, 0x303F},
                                                                     {0x3100, 0x312F},
                                                                     {0x31A0, 0x31EF},
                                                                     {0x3200, 0x4DB5},
                                                                     {0x4E00, 0x9FBB},
                                                                     {0xF900, 0xFA2D},
                                                                     {0xFA30, 0xFA6A},
                                                                     {0xFA70, 0xFAD9},
                                                                     {0xFE10, 0xFE1F},
                                                                     {0xFE30, 0xFE4F},
                                                                     {0xFF00, 0xFFEF}}};
  return std::ranges::any_of(
      ranges, [c](const auto& range) { return c >= range.first && c <= range.second; });
}

std::u32string space_out_zh(std::u32string text) {
  text.erase(text.begin(), std::ranges::find_if_not(text, is_space));
  return space_out_ascii_punctuation(space_out_each(text, stands_alone_in_zh));
}

// The international rules of mteval-v14: symbols stand alone, and so does punctuation that has
// anything but a digit beside it.
std::u32string space_out_intl(std::u32string text) {
  const auto number = [](char32_t c) { return major_category(c) == 'N'; };
  const auto mark = [](char32_t c) { return major_category(c) == 'P'; };
  text = space_out_pairs(text, 1, [&](char32_t a, char32_t b) { return !number(a) && mark(b); });
  text = space_out_pairs(text, 0, [&](char32_t a, char32_t b) { return mark(a) && !number(b); });
  return space_out_each(text, [](char32_t c) { return major_category(c) == 'S'; });
}

}  // namespace

std::u32string space_out_tokens(std::u32string text, BleuTokenize tokenize) {
  while (!text.empty() && is_space(text.back())) text.pop_back();
  if (tokenize == BleuTokenize::v13a) return space_out_13a(std::move(text));
  if (tokenize == BleuTokenize::zh) return space_out_zh(std::move(text));
  if (tokenize == BleuTokenize::intl) return space_out_intl(std::move(text));
  return text;
}

BleuTokenize bleu_tokenize_for(const std::vector<std::string>& references) {
  std::int64_t chinese = 0, unspaced = 0, spaced = 0;
  for (const std::string& reference : references) {
    for (const char32_t c : code_points(reference)) {
      if (major_category(c) != 'L') continue;
      ++(is_written_without_spaces(c) ? unspaced : spaced);
      if (is_chinese_character(c)) ++chinese;
    }
  }
  // A Chinese character says about as much as three letters of an alphabet.
  if (unspaced + 2 * chinese <= spaced) return BleuTokenize::v13a;
  // Japanese has Chinese characters too, but far more than a tenth of it is kana.
  return 10 * chinese >= 9 * unspaced ? BleuTokenize::zh : BleuTokenize::character;
}

const char* tokenize_name(BleuTokenize tokenize) {
  return std::array{"13a", "none", "char", "zh", "intl"}.at(static_cast<int>(tokenize));
}

}  // namespace heed::detail
