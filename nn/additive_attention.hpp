#pragma once

#include "nn/attention.hpp"
#include "nn/linear.hpp"

namespace heed {

// Additive attention (Bahdanau et al., 2015): e_j = v · tanh(W s + U h_j), α = softmax(e).
class AdditiveAttention : public Attention {
 public:
  // Queries [B, Q, query_size] and keys [B, T, key_size] meet in `hidden` dimensions.
  AdditiveAttention(int query_size, int key_size, int hidden);

  Linear key;    // U
  Linear query;  // W
  Linear score;  // v

 protected:
  Memory project(Memory memory) const override;
  Attended attend(const Tensor& queries, const Memory& memory) const override;
};

}  // namespace heed
