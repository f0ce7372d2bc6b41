#include "datasets/metrics/overlap.hpp"

#include <algorithm>

#include "autograd/error.hpp"
#include "datasets/text/unicode.hpp"

namespace heed::detail {

std::vector<Ngrams> ngrams_up_to(int max_order, std::u32string_view symbols) {
  // Sorting the longest n-grams sorts their beginnings too, so one sort serves every order.
  Ngrams longest(symbols.size());
  for (std::size_t i = 0; i < symbols.size(); ++i) longest[i] = symbols.substr(i, max_order);
  std::sort(longest.begin(), longest.end());
  std::vector<Ngrams> orders(max_order);
  for (std::size_t n = 1; n <= orders.size(); ++n) {
    orders[n - 1].reserve(longest.size());
    for (std::u32string_view ngram : longest) {
      if (ngram.size() >= n) orders[n - 1].push_back(ngram.substr(0, n));
    }
  }
  return orders;
}

int count_shared(const Ngrams& a, const Ngrams& b) {
  int shared = 0;
  for (std::size_t i = 0, j = 0; i < a.size() && j < b.size();) {
    int order = a[i].compare(b[j]);
    if (order == 0) ++shared;
    if (order <= 0) ++i;
    if (order >= 0) ++j;
  }
  return shared;
}

std::u32string WordNumbers::operator()(const std::vector<std::u32string_view>& words) {
  std::u32string symbols;
  for (std::u32string_view word : words) {
    auto next = static_cast<char32_t>(numbers_.size());
    symbols += numbers_.try_emplace(std::u32string(word), next).first->second;
  }
  return symbols;
}

std::u32string metric_characters(const char* metric, const std::string& text, bool lowercase) {
  if (!is_utf8(text)) fail("{}: a text is not UTF-8", metric);
  return lowercase ? lower_case(code_points(text)) : code_points(text);
}

void require_references(const char* metric, std::size_t count) {
  if (count == 0) fail("{}: needs at least one reference", metric);
}

std::vector<std::vector<std::string>> references_by_sentence(
    const char* metric, std::size_t hypotheses,
    const std::vector<std::vector<std::string>>& references) {
  require_references(metric, references.size());
  std::vector<std::vector<std::string>> sentences(hypotheses);
  for (const auto& texts : references) {
    if (texts.size() != hypotheses) {
      fail("{}: there are {} hypotheses but {} references", metric, hypotheses, texts.size());
    }
    for (std::size_t i = 0; i < hypotheses; ++i) sentences[i].push_back(texts[i]);
  }
  return sentences;
}

}  // namespace heed::detail
