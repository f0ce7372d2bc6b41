#include "models/decoding/continuation.hpp"

#include "models/decoding/causal_frontier.hpp"

namespace heed {

std::vector<Hypothesis> greedy_search(const CausalModel& model,
                                      const std::vector<std::vector<int>>& prompts,
                                      const ContinuationLimits& limits) {
  detail::CausalFrontier frontier(model, prompts, limits);
  return detail::search_greedily(frontier);
}

std::vector<std::vector<Hypothesis>> beam_search(const CausalModel& model,
                                                 const std::vector<std::vector<int>>& prompts,
                                                 const BeamOptions& options,
                                                 const ContinuationLimits& limits) {
  detail::check_options(options);
  detail::CausalFrontier frontier(model, prompts, limits,
                                  {.scores = detail::CausalFrontierOptions::Scores::ranked});
  return detail::search_by_beam(frontier, options);
}

std::vector<std::vector<Hypothesis>> sampling_search(const CausalModel& model,
                                                     const std::vector<std::vector<int>>& prompts,
                                                     const SamplingOptions& options,
                                                     const ContinuationLimits& limits) {
  detail::check_options(options);
  detail::CausalFrontier frontier(model, prompts, limits, {.copies = options.samples});
  return detail::search_by_sampling(frontier, options);
}

}  // namespace heed
