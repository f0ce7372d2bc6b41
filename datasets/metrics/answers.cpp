#include "datasets/metrics/answers.hpp"

#include <algorithm>

#include "datasets/metrics/overlap.hpp"
#include "datasets/text/unicode.hpp"

namespace heed {
namespace {

bool is_word_character(char32_t c) {
  return detail::major_category(c) == 'L' || detail::major_category(c) == 'N';
}

std::vector<std::u32string> answer_words(const std::string& answer) {
  std::u32string text = detail::metric_characters("score_answer", answer, true);
  std::erase_if(text, [](char32_t c) { return c > U' ' && c < 0x7F && !is_word_character(c); });
  for (auto begin = text.begin(); begin != text.end();) {
    const auto end = std::find_if_not(begin, text.end(), is_word_character);
    const std::u32string run(begin, end);
    if (run == U"a" || run == U"an" || run == U"the") std::fill(begin, end, U' ');
    begin = std::find_if(end, text.end(), is_word_character);
  }
  const std::vector<std::u32string_view> words = detail::split_at_spaces(text);
  return {words.begin(), words.end()};
}

double f1_of_words(const std::vector<std::u32string>& a, const std::vector<std::u32string>& b) {
  if (a.empty() && b.empty()) return 100;
  detail::Ngrams first(a.begin(), a.end()), second(b.begin(), b.end());
  std::ranges::sort(first);
  std::ranges::sort(second);
  return 200.0 * detail::count_shared(first, second) / static_cast<double>(a.size() + b.size());
}

}  // namespace

AnswerScore score_answer(const std::string& answer, const std::vector<std::string>& right_answers) {
  detail::require_references("score_answer", right_answers.size());
  const std::vector<std::u32string> words = answer_words(answer);
  AnswerScore best;
  for (const std::string& right : right_answers) {
    const std::vector<std::u32string> right_words = answer_words(right);
    if (words == right_words) best.exact_match = 100;
    best.f1 = std::max(best.f1, f1_of_words(words, right_words));
  }
  return best;
}

}  // namespace heed
