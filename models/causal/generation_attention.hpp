#pragma once

#include "models/causal/generator.hpp"

// The labelled attention maps of a generation. A row is a new token, and its columns are the tokens
// that the model had read when it wrote that one.

namespace heed::detail {

// Over all layers. It is found by running the model on one token.
int attention_heads(const CausalModel& model);

// The weights in one map, for a prompt and a continuation of these lengths.
inline double attention_map_size(double prompt, double written) {
  return written * (prompt + written - 1);
}

// Without `every_head` there is one layer with one map: the last layer, averaged over its heads.
// A generation with no new tokens has no layers.
AttentionExample generation_attention(const Generator& generator, const Generation& generation,
                                      bool every_head);

}  // namespace heed::detail
