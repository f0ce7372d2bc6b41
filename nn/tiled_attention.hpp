#pragma once

#include "nn/cache.hpp"

namespace heed {

// The Q queries are the last of the T keys' positions, as they are when earlier keys come from a
// cache. A key is seen only if `causal`, `window` and `visible` all allow it.
struct TiledAttentionOptions {
  int heads = 1;
  // 0 means `heads`. With fewer, each is shared by heads / key_value_heads neighbouring heads.
  int key_value_heads = 0;
  float scale = 0;      // of the scores; 0 means 1 / √d
  bool causal = false;  // a query sees no later key
  int window = 0;       // if positive, a query sees only keys fewer than this many positions away
  Mask visible = {};    // a padding mask [B, T], or any other that Attention::prepare() takes
  // Added to every sequence's scores: [heads, Q, T]. A bias that depends only on the distance can
  // be [heads, Q + T - 1], of which query i and key j take entry j - i + Q - 1.
  Tensor bias = {};
  float dropout = 0;  // of the weights
};

// softmax(scale · Q Kᵀ + bias) V for each head, computed a tile at a time (Dao et al., 2022). The
// weights are never stored, so memory grows with Q + T. A query that sees no key gets zeros.
//
//   queries [B, Q, heads * d], keys [B, T, key_value_heads * d], values [B, T, key_value_heads * v]
//   -> [B, Q, heads * v]
//
// Within a module's call(), an AttentionRecorder keeps the weights under that module's name, and
// its hook points "weights" and "heads" are served. Recorded or hooked weights are made in full.
Tensor tiled_attention(const Tensor& queries, const Tensor& keys, const Tensor& values,
                       const TiledAttentionOptions& options = {});
// The same for the keys and values in a cache, which are read in place. Append the queries' own
// first.
Tensor tiled_attention(const Tensor& queries, const LayerCache& cache,
                       const TiledAttentionOptions& options = {});

}  // namespace heed
