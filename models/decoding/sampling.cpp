#include "models/decoding/sampling.hpp"

#include <algorithm>
#include <cmath>

#include "autograd/kernels/rows.hpp"
#include "autograd/random.hpp"
#include "models/decoding/causal_frontier.hpp"
#include "models/decoding/frontier.hpp"

namespace heed {
namespace {

std::vector<int> likeliest_tokens(std::span<const float> logits, int count) {
  std::vector<int> tokens(count);
  detail::largest(logits.data(), static_cast<int>(logits.size()), count, tokens.data());
  return tokens;
}

// The fewest likeliest entries of `logits` whose probability reaches `p`. They are usually few, so
// the search widens by stages rather than sorting them all.
std::vector<int> nucleus_of(const std::vector<float>& logits, float p) {
  const int size = static_cast<int>(logits.size());
  const double normaliser = detail::log_normaliser(logits);
  for (int count = std::min(16, size);; count = std::min(8 * count, size)) {
    std::vector<int> entries = likeliest_tokens(logits, count);
    double mass = 0;
    for (int i = 0; i < count; ++i) {
      mass += std::exp(logits[entries[i]] - normaliser);
      if (mass >= p) return {entries.begin(), entries.begin() + i + 1};
    }
    if (count == size) return entries;
  }
}

// The entry at which the running total of softmax(logits) passes `uniform`.
int draw_entry(const std::vector<float>& logits, double uniform) {
  const auto normaliser = static_cast<float>(detail::log_normaliser(logits));
  int entry = 0;
  for (int i = 0; i < static_cast<int>(logits.size()) && uniform >= 0; ++i) {
    const float probability = std::exp(logits[i] - normaliser);
    if (probability > 0) entry = i;  // rounding may leave the total a little short of 1
    uniform -= probability;
  }
  return entry;
}

int draw_token(std::span<const float> logits, const SamplingOptions& options, double uniform) {
  const int best = likeliest_tokens(logits, 1)[0];
  if (std::isinf(logits[best])) detail::fail_no_token_allowed();
  const double temperature = options.temperature;
  if (temperature == 0 || std::isnan(logits[best])) return best;  // the frontier reports a NaN

  // With the largest at 0, no temperature can overflow.
  std::vector<float> scaled(logits.size());
  const auto factor = static_cast<float>(std::min(1 / temperature, 1e30));
  const float top = logits[best];
  for (std::size_t i = 0; i < logits.size(); ++i) scaled[i] = (logits[i] - top) * factor;

  std::vector<int> tokens;  // those that `scaled` still has, or empty for all
  const auto keep = [&](std::vector<int> entries) {
    std::vector<float> kept;
    for (int& entry : entries) {
      kept.push_back(scaled[entry]);
      if (!tokens.empty()) entry = tokens[entry];
    }
    scaled = std::move(kept);
    tokens = std::move(entries);
  };
  if (options.top_k > 0 && options.top_k < static_cast<int>(logits.size())) {
    keep(likeliest_tokens(logits, options.top_k));
  }
  if (options.top_p < 1) keep(nucleus_of(scaled, options.top_p));

  const int entry = draw_entry(scaled, uniform);
  return tokens.empty() ? entry : tokens[entry];
}

// One sample in the making. Its own generator keeps its draws apart from all the others'.
struct SampleDraws {
  int sample;
  Random random;
};

template <class AnyFrontier>
std::vector<std::vector<Hypothesis>> run_sampling(AnyFrontier& frontier,
                                                  const SamplingOptions& options) {
  const int sources = frontier.size() / options.samples;
  const std::vector<std::int64_t>& numbers = options.line_numbers;
  if (!numbers.empty() && static_cast<int>(numbers.size()) != sources) {
    detail::fail("sampling_search: {} line numbers for {} sources", numbers.size(), sources);
  }

  std::vector<SampleDraws> draws;  // one for each prefix
  for (int b = 0; b < sources; ++b) {
    const std::uint64_t seed = Random(options.seed, numbers.empty() ? b + 1 : numbers[b]).bits();
    for (int i = 0; i < options.samples; ++i) draws.push_back({i, Random(seed, i)});
  }

  std::vector<std::vector<Hypothesis>> results(sources, std::vector<Hypothesis>(options.samples));
  while (!frontier.empty()) {
    std::vector<detail::Extension> chosen(frontier.size());
    frontier.step([&](const detail::NextToken& next) {
      const double uniform = draws[next.prefix].random.uniform();
      chosen[next.prefix] = next.extend(draw_token(next.logits, options, uniform));
    });

    std::vector<detail::Extension> unfinished;
    std::vector<SampleDraws> their_draws;
    for (const detail::Extension& choice : chosen) {
      if (frontier.ends(choice)) {
        const int b = frontier.prefixes()[choice.prefix].source;
        results[b][draws[choice.prefix].sample] = frontier.finish(choice);
      } else {
        unfinished.push_back(choice);
        their_draws.push_back(draws[choice.prefix]);
      }
    }
    frontier.advance(unfinished);
    draws = std::move(their_draws);
  }
  return results;
}

}  // namespace

void detail::check_options(const SamplingOptions& options) {
  if (options.samples < 1 || options.samples > max_hypotheses) {
    fail("the number of samples must be from 1 to {}, got {}", max_hypotheses, options.samples);
  }
  if (!(options.temperature >= 0 && options.temperature <= 1000)) {
    fail("temperature must be from 0 to 1000, got {}", options.temperature);
  }
  if (options.top_k < 0) fail("top_k must not be negative, got {}", options.top_k);
  if (!(options.top_p > 0 && options.top_p <= 1)) {
    fail("top_p must be above 0 and at most 1, got {}", options.top_p);
  }
}

std::vector<std::vector<Hypothesis>> sampling_search(const Seq2Seq& model, const Ids& source,
                                                     const SamplingOptions& options,
                                                     const SearchLimits& limits) {
  detail::check_options(options);
  detail::Frontier frontier(model, source, limits, options.samples);
  return run_sampling(frontier, options);
}

std::vector<std::vector<Hypothesis>> detail::search_by_sampling(CausalFrontier& frontier,
                                                                const SamplingOptions& options) {
  return run_sampling(frontier, options);
}

}  // namespace heed
