#pragma once

#include "nn/module.hpp"

namespace heed {

struct RelativePositionBiasOptions {
  int buckets = 32;
  int max_distance = 128;  // keys from this far on share the last bucket
  bool causal = false;     // later keys are never seen, so they need no buckets
};

// T5's positions (Raffel et al., 2020). Nothing is added to the words. Instead each head adds a
// learned number to an attention score, chosen by how far the key is from the query. Near
// distances have a bucket each, and farther ones share buckets that widen logarithmically.
class RelativePositionBias : public Module {
 public:
  explicit RelativePositionBias(int heads, const RelativePositionBiasOptions& options = {});

  // [heads, queries, keys], for DotAttentionOptions::bias. The queries are the last of the keys'
  // positions, as they are when earlier keys come from a cache.
  Tensor operator()(int queries, int keys) const;
  // The same numbers, once for each distance: [heads, queries + keys - 1], for tiled_attention().
  Tensor by_distance(int queries, int keys) const;

  Tensor weight;  // [buckets, heads]

 private:
  int bucket(int offset) const;
  Ids buckets_by_distance(int queries, int keys) const;

  RelativePositionBiasOptions options_;
};

}  // namespace heed
