#include "models/decoding/greedy.hpp"

#include <cmath>

#include "autograd/kernels/rows.hpp"
#include "models/decoding/causal_frontier.hpp"
#include "models/decoding/frontier.hpp"

namespace heed {
namespace {

// Like the other searches, it takes a translator's Frontier or a language model's CausalFrontier.
template <class AnyFrontier>
std::vector<Hypothesis> run_greedy(AnyFrontier& frontier) {
  std::vector<Hypothesis> results(frontier.size());

  while (!frontier.empty()) {
    std::vector<detail::Extension> chosen(frontier.size());
    frontier.step([&](const detail::NextToken& next) {
      int token = 0;
      detail::largest(next.logits.data(), next.vocab(), 1, &token);
      chosen[next.prefix] = next.extend(token);
    });

    std::vector<detail::Extension> unfinished;
    for (const detail::Extension& choice : chosen) {
      if (std::isinf(choice.log_probability)) detail::fail_no_token_allowed();
      if (frontier.ends(choice)) {
        results[frontier.prefixes()[choice.prefix].source] = frontier.finish(choice);
      } else {
        unfinished.push_back(choice);
      }
    }
    frontier.advance(unfinished);
  }
  return results;
}

}  // namespace

std::vector<Hypothesis> greedy_search(const Seq2Seq& model, const Ids& source,
                                      const SearchLimits& limits) {
  detail::Frontier frontier(model, source, limits);
  return run_greedy(frontier);
}

std::vector<Hypothesis> detail::search_greedily(CausalFrontier& frontier) {
  return run_greedy(frontier);
}

}  // namespace heed
