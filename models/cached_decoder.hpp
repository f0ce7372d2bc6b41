#pragma once

#include "models/seq2seq.hpp"

namespace heed::detail {

// Marks a Seq2Seq of heed's own that keeps its past in the state's cache if the state has one.
// Otherwise its whole state is in `tensors` and `ids`, which are all that a search of the user's
// own, or a model that wraps this one, can be expected to carry along.
struct CachedDecoder {};

// model.start(source), for a caller that looks after the state's cache. The twins run without one.
DecoderState start_with_cache(const Seq2Seq& model, const Ids& source);

}  // namespace heed::detail
