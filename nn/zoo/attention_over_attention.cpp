#include "nn/zoo/attention_over_attention.hpp"

#include <unordered_map>

#include "autograd/graph.hpp"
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
  Tensor totals = Tensor::uninitialized(weights.shape());
  float* out = totals.mutable_data();
  for (int first = 0; first < words.numel(); first += words.size(1)) {
    std::unordered_map<int, float> of_word;
    for (int i = first; i < first + words.size(1); ++i) of_word[words[i]] += weights.data()[i];
    for (int i = first; i < first + words.size(1); ++i) out[i] = of_word[words[i]];
  }
  // "Has the same word as" is symmetric, so the gradient is summed in the same way.
  return detail::record_linear(
      "sum_per_word", totals, {weights},
      [words](const Tensor& dy, Gradients& dx) { dx[0] += sum_per_word(dy, words); });
}

}  // namespace heed
