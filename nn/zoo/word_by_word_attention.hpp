#pragma once

#include "nn/additive_attention.hpp"

namespace heed {

// Word-by-word attention (Rocktäschel et al., 2015). Each word h_t of one sentence attends to
// another sentence Y, and a running summary r remembers what the earlier words found:
//
//   α_t = softmax(w · tanh(W_y Y + W_h h_t + W_r r_{t-1})),   r_t = Y α_t + tanh(W_t r_{t-1})
class WordByWordAttention : public Module {
 public:
  explicit WordByWordAttention(int size);

  // words [B, T, size] with their mask [B, T]; other [B, S, size] with its mask [B, S].
  // The context [B, size] is r after the last real word. The weights are [B, T, S].
  Attended operator()(const Tensor& words, const Mask& real, const Tensor& other,
                      const Mask& visible) const;

  AdditiveAttention attention;  // its query is h_t beside r_{t-1}
  Linear carry;                 // W_t
};

}  // namespace heed
