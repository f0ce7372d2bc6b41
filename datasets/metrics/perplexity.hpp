#pragma once

#include <cmath>

#include "autograd/error.hpp"

namespace heed {

// exp of the mean loss. `total_loss` is the cross-entropy in nats, without label smoothing, summed
// over `tokens` tokens. A model that guesses evenly among n tokens has perplexity n.
inline double perplexity(double total_loss, double tokens) {
  if (!(tokens > 0)) detail::fail("perplexity: needs at least one token, got {}", tokens);
  return std::exp(total_loss / tokens);
}

}  // namespace heed
