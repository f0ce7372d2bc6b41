#pragma once

#include <vector>

#include "models/causal/causal_model.hpp"
#include "models/decoding/beam.hpp"
#include "models/decoding/mbr.hpp"
#include "models/decoding/sampling.hpp"

// The searches, for any CausalModel. Prompts may differ in length, and no id has a special meaning
// but the end tokens. A hypothesis has only the new tokens, without its end token, and is `cut` if
// it reached max_length or the model's context. minimum_bayes_risk() takes the samples as they are.

namespace heed {

// Lengths count new tokens. The last two options look at the prompt too, as in `transformers`.
struct ContinuationLimits {
  int max_length = 256;
  int min_length = 0;                // no end token comes before this many tokens
  std::vector<int> end_tokens = {};  // in addition to the model's token_ids.end
  // Divides the positive logits of the tokens seen so far, and multiplies the negative ones. A beam
  // multiplies their log-probabilities.
  float repetition_penalty = 1;
  int no_repeat = 0;  // no run of this many tokens comes twice; 0 allows any
};

std::vector<Hypothesis> greedy_search(const CausalModel& model,
                                      const std::vector<std::vector<int>>& prompts,
                                      const ContinuationLimits& limits = {});
std::vector<std::vector<Hypothesis>> beam_search(const CausalModel& model,
                                                 const std::vector<std::vector<int>>& prompts,
                                                 const BeamOptions& options = {},
                                                 const ContinuationLimits& limits = {});
std::vector<std::vector<Hypothesis>> sampling_search(const CausalModel& model,
                                                     const std::vector<std::vector<int>>& prompts,
                                                     const SamplingOptions& options = {},
                                                     const ContinuationLimits& limits = {});

}  // namespace heed
