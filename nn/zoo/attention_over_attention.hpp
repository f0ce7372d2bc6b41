#pragma once

#include "nn/attention.hpp"

namespace heed {

struct AttentionOverAttention {
  Tensor weights;           // [B, P], adding up to 1
  Tensor to_passage;        // α [B, Q, P]
  Tensor question_weights;  // β [B, Q]
};

// Attention-over-attention (Cui et al., 2016). Every question word attends to the passage (α).
// Every passage word attends to the question, and the mean of that (β) says how much each question
// word's opinion counts: weights = β α.
//
// passage [B, P, size] with its mask [B, P]; question [B, Q, size] with its mask [B, Q].
AttentionOverAttention attention_over_attention(const Tensor& passage, const Mask& in_passage,
                                                const Tensor& question, const Mask& in_question);

// Gives each position the total weight of all those with the same word (Kadlec et al., 2016).
// weights [B, P], words [B, P] -> [B, P]
Tensor sum_per_word(const Tensor& weights, const Ids& words);

}  // namespace heed
