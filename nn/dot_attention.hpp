#pragma once

#include "nn/attention.hpp"
#include "nn/linear.hpp"

namespace heed {

// Dot attention (Luong et al., 2015): e_j = s · h_j. Queries and keys have the same size.
class DotAttention : public Attention {
 protected:
  Attended attend(const Tensor& queries, const Memory& memory) const override;
};

// General attention (Luong et al., 2015): e_j = s · W h_j.
class GeneralAttention : public DotAttention {
 public:
  GeneralAttention(int query_size, int key_size);

  Linear key;  // W

 protected:
  Memory project(Memory memory) const override;
};

// Scaled dot-product attention (Vaswani et al., 2017): e_j = s · h_j / √size.
class ScaledDotAttention : public Attention {
 protected:
  Attended attend(const Tensor& queries, const Memory& memory) const override;
};

namespace detail {
// softmax(scale · Q Kᵀ) V for each of `heads` equal parts of the last dimension.
// The weights are [B, heads, Q, T], and are dropped out with probability `drop`.
Attended dot_attention(const Tensor& queries, const Memory& memory, int heads, float scale,
                       float drop = 0);
}  // namespace detail

}  // namespace heed
