#pragma once

#include <cstdint>

#include "models/decoding/search.hpp"

namespace heed {

// Temperature, top-k and top-p apply in that order.
struct SamplingOptions {
  int samples = 1;        // for each source
  float temperature = 1;  // divides the logits; 0 is greedy
  int top_k = 0;          // keep only the k likeliest tokens; 0 keeps all
  float top_p = 1;        // keep only the fewest likeliest tokens whose probability reaches p
  std::uint64_t seed = 0;
  // A number for each source, which with the seed decides its draws. By default 1, 2, 3, ...
  std::vector<std::int64_t> line_numbers = {};
};

// Draws each token from the model. For each source, its samples in the order drawn, scored by
// log-probability.
std::vector<std::vector<Hypothesis>> sampling_search(const Seq2Seq& model, const Ids& source,
                                                     const SamplingOptions& options = {},
                                                     const SearchLimits& limits = {});

namespace detail {
void check_options(const SamplingOptions& options);
}  // namespace detail

}  // namespace heed
