#include "datasets/metrics/bleu.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <utility>

#include "autograd/error.hpp"
#include "autograd/runtime.hpp"
#include "datasets/metrics/bleu_tokenizers.hpp"
#include "datasets/metrics/overlap.hpp"
#include "datasets/text/unicode.hpp"

namespace heed {
namespace {

constexpr int bleu_orders = 4;

std::u32string bleu_symbols(const std::string& sentence, const BleuOptions& options,
                            detail::WordNumbers& numbers) {
  std::u32string text = detail::metric_characters("BLEU", sentence, options.lowercase);
  if (options.tokenize == BleuTokenize::character) {
    std::erase_if(text, detail::is_space);
    return text;
  }
  text = detail::space_out_tokens(std::move(text), options.tokenize);
  return numbers(detail::split_at_spaces(text));
}

struct BleuCounts {
  std::array<double, bleu_orders> matched = {}, total = {};
  std::int64_t hypothesis_length = 0, reference_length = 0;
};

void add_bleu_counts(BleuCounts& counts, const std::string& hypothesis,
                     const std::vector<std::string>& references, const BleuOptions& options) {
  detail::WordNumbers numbers;
  std::u32string words = bleu_symbols(hypothesis, options, numbers);
  std::vector<std::u32string> reference_words;
  reference_words.reserve(references.size());
  for (const auto& text : references) {
    reference_words.push_back(bleu_symbols(text, options, numbers));
  }

  // An n-gram can match as often as it occurs in any one reference.
  std::array<detail::Ngrams, bleu_orders> allowed;
  std::vector<std::pair<std::int64_t, std::int64_t>> distances_and_lengths;
  for (const std::u32string& reference : reference_words) {
    auto ngrams = detail::ngrams_up_to(bleu_orders, reference);
    for (int n = 0; n < bleu_orders; ++n) {
      detail::Ngrams merged;
      std::set_union(allowed[n].begin(), allowed[n].end(), ngrams[n].begin(), ngrams[n].end(),
                     std::back_inserter(merged));
      allowed[n] = std::move(merged);
    }
    distances_and_lengths.emplace_back(std::abs(std::ssize(reference) - std::ssize(words)),
                                       std::ssize(reference));
  }
  auto ngrams = detail::ngrams_up_to(bleu_orders, words);
  for (int n = 0; n < bleu_orders; ++n) {
    counts.matched[n] += detail::count_shared(ngrams[n], allowed[n]);
    counts.total[n] += static_cast<double>(ngrams[n].size());
  }
  counts.hypothesis_length += std::ssize(words);
  // The closest length counts; of two as close, the shorter.
  counts.reference_length +=
      std::min_element(distances_and_lengths.begin(), distances_and_lengths.end())->second;
}

std::string bleu_signature(std::size_t references, const BleuOptions& options, bool effective,
                           double value) {
  constexpr std::array smoothings = {"exp", "floor", "add-k", "none"};
  std::string smoothing = smoothings.at(static_cast<int>(options.smoothing));
  if (options.smoothing == BleuSmoothing::floor || options.smoothing == BleuSmoothing::add_k) {
    smoothing += fmt::format("[{:.2f}]", value);
  }
  return fmt::format("nrefs:{}|case:{}|eff:{}|tok:{}|smooth:{}|version:heed-{}", references,
                     options.lowercase ? "lc" : "mixed", effective ? "yes" : "no",
                     detail::tokenize_name(options.tokenize), smoothing, version());
}

// BLEU = brevity penalty × the geometric mean of the n-gram precisions.
BleuScore bleu_of_counts(const BleuCounts& counts, std::size_t references,
                         const BleuOptions& options, bool effective) {
  BleuSmoothing smoothing = options.smoothing;
  double value = options.smoothing_value.value_or(smoothing == BleuSmoothing::floor ? 0.1 : 1.0);
  if (!std::isfinite(value) || value < 0) {
    detail::fail("BLEU: the smoothing value must be 0 or more, got {}", value);
  }
  BleuScore result{.brevity_penalty = 1,
                   .hypothesis_length = counts.hypothesis_length,
                   .reference_length = counts.reference_length,
                   .signature = bleu_signature(references, options, effective, value)};
  auto length = static_cast<double>(counts.hypothesis_length);
  auto wanted = static_cast<double>(counts.reference_length);
  if (length < wanted) result.brevity_penalty = length > 0 ? std::exp(1 - wanted / length) : 0;
  if (counts.matched[0] == 0) return result;

  int orders = 0;
  double product = 1, halved = 1;
  for (; orders < bleu_orders; ++orders) {
    double added = smoothing == BleuSmoothing::add_k && orders > 0 ? value : 0;
    double matched = counts.matched[orders] + added, total = counts.total[orders] + added;
    if (total == 0) break;
    if (matched == 0 && smoothing == BleuSmoothing::exp) matched = halved /= 2;
    if (matched == 0 && smoothing == BleuSmoothing::floor) matched = value;
    result.precisions[orders] = 100 * matched / total;
    product *= matched / total;
  }
  if (effective || orders == bleu_orders) {
    result.score = 100 * result.brevity_penalty * std::pow(product, 1.0 / orders);
  }
  return result;
}

}  // namespace

BleuScore corpus_bleu(const std::vector<std::string>& hypotheses,
                      const std::vector<std::vector<std::string>>& references,
                      const BleuOptions& options) {
  auto by_sentence = detail::references_by_sentence("BLEU", hypotheses.size(), references);
  BleuCounts counts;
  for (std::size_t i = 0; i < hypotheses.size(); ++i) {
    add_bleu_counts(counts, hypotheses[i], by_sentence[i], options);
  }
  return bleu_of_counts(counts, references.size(), options,
                        options.effective_order.value_or(false));
}

BleuScore sentence_bleu(const std::string& hypothesis, const std::vector<std::string>& references,
                        const BleuOptions& options) {
  detail::require_references("BLEU", references.size());
  BleuCounts counts;
  add_bleu_counts(counts, hypothesis, references, options);
  return bleu_of_counts(counts, references.size(), options, options.effective_order.value_or(true));
}

}  // namespace heed
