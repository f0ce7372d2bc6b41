#include "models/decoding/mbr.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "autograd/kernels/parallel.hpp"
#include "datasets/metrics/bleu.hpp"
#include "datasets/metrics/chrf.hpp"
#include "datasets/metrics/rouge.hpp"

namespace heed {

double chrf_utility(const std::string& candidate, const std::string& reference) {
  return sentence_chrf(candidate, {reference}).score;
}

double bleu_utility(const std::string& candidate, const std::string& reference) {
  return sentence_bleu(candidate, {reference}).score;
}

double rouge_utility(const std::string& candidate, const std::string& reference) {
  return sentence_rouge(candidate, {reference}).rouge_l.f;
}

namespace {

// A user's own utility may not expect to be called by several threads at once.
bool is_built_in(const Utility& utility) {
  const auto* function = utility.target<decltype(&chrf_utility)>();
  return function != nullptr &&
         (*function == chrf_utility || *function == bleu_utility || *function == rouge_utility);
}

}  // namespace

std::vector<Hypothesis> minimum_bayes_risk(
    const std::vector<Hypothesis>& samples,
    const std::function<std::string(const std::vector<int>&)>& text_of, const MbrOptions& options) {
  if (!options.utility) detail::fail("minimum_bayes_risk: the utility is an empty function");

  // Likeliest first: that spelling stands for its text, and wins a tie.
  std::vector<Hypothesis> sorted = samples;
  std::stable_sort(sorted.begin(), sorted.end(), [](const Hypothesis& a, const Hypothesis& b) {
    return a.log_probability > b.log_probability;
  });

  // Samples repeat, so each distinct text is compared once and carries their weight.
  std::vector<Hypothesis> candidates;
  std::vector<std::string> texts;
  std::vector<double> weights;
  for (auto sample = sorted.begin(); sample != sorted.end(); ++sample) {
    const std::string text = text_of(sample->tokens);
    const std::size_t i = std::find(texts.begin(), texts.end(), text) - texts.begin();
    if (i == texts.size()) {
      candidates.push_back(*sample);
      texts.push_back(text);
      weights.push_back(0);
    }
    const auto same = [&](const Hypothesis& other) { return other.tokens == sample->tokens; };
    if (options.weights == MbrWeights::equal) {
      weights[i] += 1;
    } else if (std::none_of(sorted.begin(), sample, same)) {
      weights[i] += std::exp(sample->log_probability - sorted.front().log_probability);
    }
  }

  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  const int count = static_cast<int>(texts.size());
  const auto score_some = [&](int begin, int end) {
    for (int i = begin; i < end; ++i) {
      double expected = 0;
      for (std::size_t r = 0; r < texts.size(); ++r) {
        expected += weights[r] / total * options.utility(texts[i], texts[r]);
      }
      if (std::isnan(expected)) detail::fail("minimum_bayes_risk: an expected utility is NaN");
      candidates[i].score = expected;
    }
  };
  if (is_built_in(options.utility)) {
    detail::parallel_for(count, count * detail::cost_per_thread, score_some);
  } else {
    score_some(0, count);
  }
  std::stable_sort(candidates.begin(), candidates.end(),
                   [](const Hypothesis& a, const Hypothesis& b) { return a.score > b.score; });
  return candidates;
}

}  // namespace heed
