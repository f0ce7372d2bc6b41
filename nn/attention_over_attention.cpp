#include "nn/attention_over_attention.hpp"

#include "autograd/ops.hpp"
#include "nn/pooling.hpp"

namespace heed {

AttentionOverAttention attention_over_attention(const Tensor& passage, const Mask& in_passage,
                                                const Tensor& question, const Mask& in_question) {
  detail::check_sequences("attention_over_attention", passage, in_passage, question, in_question);
  Tensor match = matmul(passage, question, {.transpose_b = true});  // [B, P, Q]
  Tensor alpha = softmax(transpose(match), detail::for_all_queries(in_passage));
  Tensor beta = mean_pool(softmax(match, detail::for_all_queries(in_question)), in_passage);
  return {squeeze(matmul(unsqueeze(beta, 1), alpha), 1), alpha, beta};
}

Tensor sum_per_word(const Tensor& weights, const Ids& words) {
  if (weights.rank() != 2 || words.shape() != weights.shape()) {
    detail::fail("sum_per_word: expected weights and words [batch, time], got {} and {}",
                 weights.shape(), words.shape());
  }
  const Tensor ids = to_tensor(words);
  const Tensor same = to_tensor(unsqueeze(ids, 1) == unsqueeze(ids, 2));  // [B, P, P]
  return squeeze(matmul(unsqueeze(weights, 1), same), 1);
}

}  // namespace heed
