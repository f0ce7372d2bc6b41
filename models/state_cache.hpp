#pragma once

#include "nn/cache.hpp"

namespace heed {

struct DecoderState;

// The state's cache, which is empty when first asked for. A Seq2Seq calls this in start() or
// step(). It has a row for each hypothesis, and every search reorders it along with the state's
// tensors. Copying the state copies the cache.
Cache& cache_of(DecoderState& state);

}  // namespace heed
