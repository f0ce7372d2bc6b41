#pragma once

#include "nn/zoo/coattention.hpp"

namespace heed {

// Bidirectional attention flow (Seo et al., 2016), between passage words h and question words u:
//
//   S_ij = w · [h_i; u_j; h_i ⊙ u_j]
//   ũ_i = Σ_j softmax_j(S_ij) u_j          what the question says about this word
//   h̃ = Σ_i softmax_i(max_j S_ij) h_i      the words that matter most to the question
//   G_i = [h_i; ũ_i; h_i ⊙ ũ_i; h_i ⊙ h̃]
//
// Nothing is summed up early: every word flows on to the next layer.
class AttentionFlow : public Module {
 public:
  explicit AttentionFlow(int size);

  // The arguments of coattention(). The context is G [B, P, 4 * size].
  MutualAttention operator()(const Tensor& passage, const Mask& in_passage, const Tensor& question,
                             const Mask& in_question) const;

  Tensor weight;  // w [3 * size]
};

}  // namespace heed
