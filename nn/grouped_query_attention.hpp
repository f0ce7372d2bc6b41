#pragma once

#include <optional>

#include "nn/cache.hpp"
#include "nn/linear.hpp"
#include "nn/rms_norm.hpp"

namespace heed {

struct GroupedQueryAttentionOptions {
  int key_value_heads = 0;  // 0 means `heads`
  int head_size = 0;        // 0 means size / heads
  float rope_base = 10000;  // 0 means no rotary positions
  bool qkv_bias = false;    // in the projections of queries, keys and values, as in Qwen2
  bool output_bias = false;
  bool query_key_norm = false;  // an RMSNorm on each head's queries and keys, as in Qwen3
  float norm_epsilon = 1e-6F;
  int window = 0;     // if positive, a token sees only this many, itself included, as in Mistral
  float dropout = 0;  // of the weights
};

// The causal self-attention of Llama and its relatives. Groups of query heads share a key/value
// head (Ainslie et al., 2023), which makes the cache smaller, and positions are rotary.
// Its parameters have the names of Hugging Face's.
class GroupedQueryAttention : public Module {
 public:
  GroupedQueryAttention(int size, int heads, const GroupedQueryAttentionOptions& options = {});

  // x [B, T, size] -> [B, T, size]. `placement` comes from place(). With a cache, x follows the
  // positions in it, and x's keys and values are appended to it.
  Tensor operator()(const Tensor& x, const Placement& placement, LayerCache* cache = nullptr) const;

 private:
  int heads_;
  GroupedQueryAttentionOptions options_;  // with the zeros filled in

 public:
  Linear q_proj, k_proj, v_proj, o_proj;
  std::optional<RMSNorm> q_norm, k_norm;
};

}  // namespace heed
