#pragma once

#include "nn/attention.hpp"
#include "nn/linear.hpp"

// Ways to sum a sequence up in one vector: x [B, T, size], visible [B, T] -> [B, size].
// A sequence with nothing visible gives zeros.

namespace heed {

Tensor max_pool(const Tensor& x, const Mask& visible = {});
Tensor mean_pool(const Tensor& x, const Mask& visible = {});

// Attention with one learned query, which asks "what matters here?" (Yang et al., 2016):
// e_t = q · tanh(W x_t + b), α = softmax(e), context = Σ α_t x_t.
class AttentionPooling : public Attention {
 public:
  explicit AttentionPooling(int size);

  // The context is [B, size] and the weights are [B, T].
  Attended pool(const Tensor& x, const Mask& visible = {}) const;

  Linear key;    // W and b
  Tensor query;  // [size]

 protected:
  Memory project(Memory memory) const override;
  Attended attend(const Tensor& queries, const Memory& memory) const override;
};

}  // namespace heed
