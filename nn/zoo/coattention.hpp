#pragma once

#include "nn/attention.hpp"

namespace heed {

// What a passage of P words and a question of Q words make of each other.
struct MutualAttention {
  Tensor context;      // [B, P, ...]: each passage word, in the light of the question
  Tensor to_question;  // [B, P, Q]
  Tensor to_passage;   // [B, Q, P], or [B, 1, P] if the question looks as a whole
};

// Coattention (Xiong et al., 2016). One affinity matrix L = D Qᵀ is normalised both ways. Each
// question word sums up the passage, and each passage word then sums up both the question and
// those summaries.
//
// passage [B, P, size] with its mask [B, P]; question [B, Q, size] with its mask [B, Q].
// The context is [B, P, 2 * size].
MutualAttention coattention(const Tensor& passage, const Mask& in_passage, const Tensor& question,
                            const Mask& in_question);

}  // namespace heed
