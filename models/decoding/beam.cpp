#include "models/decoding/beam.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "autograd/kernels/rows.hpp"
#include "models/decoding/frontier.hpp"

namespace heed {
namespace {

using detail::Extension;

// One step for one source. Of its candidates, those that end and are among the `beam` likeliest
// join `finished`, which is kept best first. Returns the `beam` likeliest that do not end, or none
// if the search is over.
std::vector<Extension> advance_beam(const detail::Frontier& frontier,
                                    std::vector<Extension> candidates, const BeamOptions& options,
                                    std::vector<Hypothesis>& finished) {
  const std::size_t beam = options.beam;
  // Each prefix can end in only one way, so twice the beam is enough to fill it.
  const std::size_t needed = std::min(2 * beam, candidates.size());
  std::partial_sort(candidates.begin(), candidates.begin() + needed, candidates.end(),
                    [](const Extension& a, const Extension& b) {
                      return std::tie(b.log_probability, a.prefix, a.token) <
                             std::tie(a.log_probability, b.prefix, b.token);
                    });
  const double length = frontier.prefixes().front().tokens.size() + 1.0;
  const double penalty = std::pow(length, options.length_penalty);

  std::vector<Extension> unfinished;
  for (std::size_t rank = 0; rank < needed && unfinished.size() < beam; ++rank) {
    const Extension& candidate = candidates[rank];
    if (std::isinf(candidate.log_probability)) break;  // forbidden, as are all the rest
    if (!frontier.ends(candidate)) {
      unfinished.push_back(candidate);
    } else if (rank < beam) {
      Hypothesis hypothesis = frontier.finish(candidate);
      hypothesis.score /= penalty;
      const auto worse = std::find_if(finished.begin(), finished.end(), [&](const Hypothesis& h) {
        return h.score < hypothesis.score;
      });
      finished.insert(worse, std::move(hypothesis));
      if (finished.size() > beam) finished.pop_back();
    }
  }

  // A full list is not enough to stop: poor hypotheses may end long before the best one does.
  if (finished.size() == beam && !unfinished.empty() &&
      unfinished.front().log_probability / penalty <= finished.front().score) {
    return {};
  }
  return unfinished;
}

}  // namespace

void detail::check_options(const BeamOptions& options) {
  if (options.beam < 1 || options.beam > max_hypotheses) {
    fail("beam must be from 1 to {}, got {}", max_hypotheses, options.beam);
  }
  if (options.n_best < 1 || options.n_best > options.beam) {
    fail("n_best must be from 1 to the beam's width, {}, got {}", options.beam, options.n_best);
  }
  if (!(options.length_penalty >= 0 && options.length_penalty <= 10)) {
    fail("length_penalty must be from 0 to 10, got {}", options.length_penalty);
  }
}

std::vector<std::vector<Hypothesis>> beam_search(const Seq2Seq& model, const Ids& source,
                                                 const BeamOptions& options,
                                                 const SearchLimits& limits) {
  detail::check_options(options);
  detail::Frontier frontier(model, source, limits);
  std::vector<std::vector<Hypothesis>> finished(source.size(0));

  while (!frontier.empty()) {
    // Only a prefix's beam + 1 likeliest tokens can matter: one of them may be the end token.
    std::vector<std::vector<Extension>> extensions(frontier.size());
    frontier.step([&](const detail::NextToken& next) {
      const int count = std::min(options.beam + 1, next.vocab());
      std::vector<int> tokens(count);
      detail::largest(next.logits.data(), next.vocab(), count, tokens.data());
      extensions[next.prefix].reserve(count);
      for (int token : tokens) extensions[next.prefix].push_back(next.extend(token));
    });

    std::vector<Extension> unfinished;
    for (int i = 0; i < frontier.size();) {
      const int b = frontier.prefixes()[i].source;
      std::vector<Extension> candidates;
      for (; i < frontier.size() && frontier.prefixes()[i].source == b; ++i) {
        candidates.insert(candidates.end(), extensions[i].begin(), extensions[i].end());
      }
      const auto kept = advance_beam(frontier, std::move(candidates), options, finished[b]);
      unfinished.insert(unfinished.end(), kept.begin(), kept.end());
    }
    frontier.advance(unfinished);
  }

  for (std::vector<Hypothesis>& best : finished) {
    if (best.empty()) detail::fail_no_token_allowed();
    best.resize(std::min<std::size_t>(best.size(), options.n_best));
  }
  return finished;
}

}  // namespace heed
