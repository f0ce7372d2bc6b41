#pragma once

#include "nn/attention.hpp"

namespace heed {

// Zero means the usual size.
struct MultiHeadAttentionOptions {
  int key_size = 0;         // of the keys given to prepare(): `size`
  int value_size = 0;       // of the values given to prepare(): `size`
  int head_key_size = 0;    // d_k, of each head's queries and keys: size / heads
  int head_value_size = 0;  // d_v, of each head's values: size / heads
  bool bias = true;
  float dropout = 0;  // of the weights
};

// Multi-head attention (Vaswani et al., 2017): each head projects the queries, keys and values its
// own way and takes scaled dot-product attention; a last projection mixes the heads.
// Queries [B, Q, size] give context [B, Q, size] and weights [B, heads, Q, T].
class MultiHeadAttention : public Attention {
 public:
  MultiHeadAttention(int size, int heads, const MultiHeadAttentionOptions& options = {});

 protected:
  Memory project(Memory memory) const override;
  Attended attend(const Tensor& queries, const Memory& memory) const override;

 private:
  enum Role { query_role, key_role, value_role };
  Tensor project_as(Role role, const Tensor& x) const;
  Tensor attend_in_tiles(const Tensor& queries, const detail::TiledKeys& keys) const override;

  int heads_;
  MultiHeadAttentionOptions options_;  // with the zeros filled in
  // PyTorch's layout: one "in_proj_weight" for all three roles if their inputs have one size, and
  // otherwise "q_proj_weight", "k_proj_weight" and "v_proj_weight".
  std::vector<Tensor> in_weights_;
  Tensor in_bias_;
  Tensor out_weight_, out_bias_;
};

}  // namespace heed
