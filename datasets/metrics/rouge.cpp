#include "datasets/metrics/rouge.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "autograd/runtime.hpp"
#include "datasets/metrics/overlap.hpp"
#include "datasets/text/unicode.hpp"

namespace heed {
namespace {

constexpr std::array rouge_measures = {&RougeScore::rouge_1, &RougeScore::rouge_2,
                                       &RougeScore::rouge_l};

std::u32string rouge_symbols(const std::string& text, detail::WordNumbers& numbers) {
  std::u32string spaced = U" ";
  bool alone = false;  // the last letter is a word by itself
  for (char32_t c : detail::metric_characters("ROUGE", text, true)) {
    char category = detail::major_category(c);
    if (category == 'L' || detail::is_decimal_digit(c)) {
      if (alone || detail::is_written_without_spaces(c)) spaced += U' ';
      alone = detail::is_written_without_spaces(c);
      spaced += c;
    } else {
      spaced += category == 'M' && spaced.back() != U' ' ? c : U' ';
    }
  }
  return numbers(detail::split_at_spaces(spaced));
}

int longest_common_subsequence(const std::u32string& a, const std::u32string& b) {
  std::vector<int> above(b.size() + 1), row(b.size() + 1);
  for (char32_t symbol : a) {
    for (std::size_t j = 0; j < b.size(); ++j) {
      row[j + 1] = symbol == b[j] ? above[j] + 1 : std::max(above[j + 1], row[j]);
    }
    std::swap(above, row);
  }
  return above.back();
}

void keep_better_rouge(RougeMeasure& best, int matched, std::size_t hypothesis,
                       std::size_t reference) {
  if (matched == 0) return;
  double precision = matched / static_cast<double>(hypothesis);
  double recall = matched / static_cast<double>(reference);
  double f = 2 * precision * recall / (precision + recall);
  if (f > best.f) best = {precision, recall, f};
}

// Adds one sentence's measures to `sum`.
void add_rouge(RougeScore& sum, const std::string& hypothesis,
               const std::vector<std::string>& references) {
  detail::WordNumbers numbers;
  std::u32string words = rouge_symbols(hypothesis, numbers);
  auto ours = detail::ngrams_up_to(2, words);
  RougeScore best;
  for (const std::string& reference : references) {
    std::u32string reference_words = rouge_symbols(reference, numbers);
    auto theirs = detail::ngrams_up_to(2, reference_words);
    for (int n = 0; n < 2; ++n) {
      keep_better_rouge(best.*rouge_measures[n], detail::count_shared(ours[n], theirs[n]),
                        ours[n].size(), theirs[n].size());
    }
    keep_better_rouge(best.rouge_l, longest_common_subsequence(words, reference_words),
                      words.size(), reference_words.size());
  }
  for (auto measure : rouge_measures) {
    (sum.*measure).precision += 100 * (best.*measure).precision;
    (sum.*measure).recall += 100 * (best.*measure).recall;
    (sum.*measure).f += 100 * (best.*measure).f;
  }
}

std::string rouge_signature(std::size_t references) {
  return fmt::format("nrefs:{}|case:lc|stem:no|version:heed-{}", references, version());
}

}  // namespace

RougeScore sentence_rouge(const std::string& hypothesis,
                          const std::vector<std::string>& references) {
  detail::require_references("ROUGE", references.size());
  RougeScore score{.signature = rouge_signature(references.size())};
  add_rouge(score, hypothesis, references);
  return score;
}

RougeScore corpus_rouge(const std::vector<std::string>& hypotheses,
                        const std::vector<std::vector<std::string>>& references) {
  auto by_sentence = detail::references_by_sentence("ROUGE", hypotheses.size(), references);
  RougeScore score{.signature = rouge_signature(references.size())};
  for (std::size_t i = 0; i < hypotheses.size(); ++i) {
    add_rouge(score, hypotheses[i], by_sentence[i]);
  }
  // Dividing last keeps a perfect score at exactly 100.
  auto count = static_cast<double>(std::max<std::size_t>(hypotheses.size(), 1));
  for (auto measure : rouge_measures) {
    RougeMeasure& sum = score.*measure;
    sum = {sum.precision / count, sum.recall / count, sum.f / count};
  }
  return score;
}

}  // namespace heed
