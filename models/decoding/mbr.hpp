#pragma once

#include <functional>
#include <string>

#include "models/decoding/search.hpp"

namespace heed {

// How good `candidate` would be if `reference` were the right translation.
using Utility = std::function<double(const std::string& candidate, const std::string& reference)>;

// Sentence chrF, sentence BLEU and ROUGE-L's F, from 0 to 100.
double chrf_utility(const std::string& candidate, const std::string& reference);
double bleu_utility(const std::string& candidate, const std::string& reference);
double rouge_utility(const std::string& candidate, const std::string& reference);

enum class MbrWeights {
  equal,        // every draw counts once, so a repeated sample counts more
  probability,  // every distinct sample counts in proportion to the model's probability of it
};

struct MbrOptions {
  Utility utility = chrf_utility;
  MbrWeights weights = MbrWeights::equal;
};

// Minimum Bayes risk: prefers the sample that agrees most with all the samples of its source,
//
//   score(y) = Σ_r weight(r) utility(y, r),  where the weights add up to 1.
//
// Takes one source's results from sampling_search() and a way to turn tokens into text. Returns one
// hypothesis for each distinct text, best first.
std::vector<Hypothesis> minimum_bayes_risk(
    const std::vector<Hypothesis>& samples,
    const std::function<std::string(const std::vector<int>&)>& text_of,
    const MbrOptions& options = {});

}  // namespace heed
