#include "datasets/metrics/chrf.hpp"

#include <fmt/format.h>

#include <array>

#include "autograd/runtime.hpp"
#include "datasets/metrics/overlap.hpp"
#include "datasets/text/unicode.hpp"

namespace heed {
namespace {

constexpr int chrf_orders = 6;

struct ChrfOrder {
  double hypothesis = 0, reference = 0, matched = 0;  // numbers of n-grams
};
using ChrfCounts = std::array<ChrfOrder, chrf_orders>;

// F2 = 5 P R / (4 P + R), with P and R averaged over the orders that both sides have.
double chrf_of_counts(const ChrfCounts& counts) {
  double precision = 0, recall = 0;
  int orders = 0;
  for (const ChrfOrder& order : counts) {
    if (order.hypothesis == 0 || order.reference == 0) continue;
    precision += order.matched / order.hypothesis;
    recall += order.matched / order.reference;
    ++orders;
  }
  if (precision == 0) return 0;
  precision /= orders;
  recall /= orders;
  return 100 * (5 * precision * recall / (4 * precision + recall));
}

std::u32string chrf_symbols(const std::string& text, const ChrfOptions& options) {
  std::u32string symbols = detail::metric_characters("chrF", text, options.lowercase);
  std::erase_if(symbols, detail::is_space);
  return symbols;
}

ChrfCounts best_chrf_counts(const std::string& hypothesis,
                            const std::vector<std::string>& references,
                            const ChrfOptions& options) {
  std::u32string symbols = chrf_symbols(hypothesis, options);
  auto ours = detail::ngrams_up_to(chrf_orders, symbols);
  ChrfCounts best;
  double best_score = -1;
  for (const std::string& reference : references) {
    std::u32string reference_symbols = chrf_symbols(reference, options);
    auto theirs = detail::ngrams_up_to(chrf_orders, reference_symbols);
    ChrfCounts counts;
    for (int n = 0; n < chrf_orders && !theirs[n].empty(); ++n) {
      counts[n] = {static_cast<double>(ours[n].size()), static_cast<double>(theirs[n].size()),
                   static_cast<double>(detail::count_shared(ours[n], theirs[n]))};
    }
    if (double score = chrf_of_counts(counts); score > best_score) {
      best = counts;
      best_score = score;
    }
  }
  return best;
}

std::string chrf_signature(std::size_t references, const ChrfOptions& options) {
  return fmt::format("nrefs:{}|case:{}|eff:yes|nc:{}|nw:0|space:no|version:heed-{}", references,
                     options.lowercase ? "lc" : "mixed", chrf_orders, version());
}

}  // namespace

ChrfScore corpus_chrf(const std::vector<std::string>& hypotheses,
                      const std::vector<std::vector<std::string>>& references,
                      const ChrfOptions& options) {
  auto by_sentence = detail::references_by_sentence("chrF", hypotheses.size(), references);
  ChrfCounts total;
  for (std::size_t i = 0; i < hypotheses.size(); ++i) {
    ChrfCounts counts = best_chrf_counts(hypotheses[i], by_sentence[i], options);
    for (int n = 0; n < chrf_orders; ++n) {
      total[n].hypothesis += counts[n].hypothesis;
      total[n].reference += counts[n].reference;
      total[n].matched += counts[n].matched;
    }
  }
  return {chrf_of_counts(total), chrf_signature(references.size(), options)};
}

ChrfScore sentence_chrf(const std::string& hypothesis, const std::vector<std::string>& references,
                        const ChrfOptions& options) {
  detail::require_references("chrF", references.size());
  return {chrf_of_counts(best_chrf_counts(hypothesis, references, options)),
          chrf_signature(references.size(), options)};
}

}  // namespace heed
