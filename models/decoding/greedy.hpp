#pragma once

#include "models/decoding/search.hpp"

namespace heed {

// Takes the likeliest token at every step. One result for each source, scored by log-probability.
std::vector<Hypothesis> greedy_search(const Seq2Seq& model, const Ids& source,
                                      const SearchLimits& limits = {});

}  // namespace heed
