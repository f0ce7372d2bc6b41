#include "nn/zoo/attention_flow.hpp"

#include <cmath>

#include "autograd/ops.hpp"
#include "nn/init.hpp"

namespace heed {

AttentionFlow::AttentionFlow(int size)
    : weight(parameter("weight", uniform_init({3 * detail::positive(size, "AttentionFlow", "size")},
                                              1 / std::sqrt(static_cast<float>(size))))) {}

MutualAttention AttentionFlow::operator()(const Tensor& passage, const Mask& in_passage,
                                          const Tensor& question, const Mask& in_question) const {
  return call([&]() -> MutualAttention {
    detail::check_sequences("AttentionFlow", passage, in_passage, question, in_question);
    // The three parts of w apply separately, so no [B, P, Q, 3 * size] tensor is ever made.
    const std::vector<Tensor> w = chunk(weight, 3, 0);
    Tensor similarity = unsqueeze(matmul(passage, w[0]), 2) + unsqueeze(matmul(question, w[1]), 1) +
                        matmul(passage * w[2], question, {.transpose_b = true});  // [B, P, Q]

    const Mask asked = detail::for_all_queries(in_question);
    Tensor to_question = softmax(similarity, asked);
    Tensor best_match = max(where(asked, similarity, -1e30F), 2);       // [B, P]
    Tensor to_passage = unsqueeze(softmax(best_match, in_passage), 1);  // [B, 1, P]

    Tensor from_question = matmul(to_question, question);  // ũ [B, P, size]
    Tensor from_passage = matmul(to_passage, passage);     // h̃ [B, 1, size]
    return {concat({passage, from_question, passage * from_question, passage * from_passage}, 2),
            to_question, to_passage};
  });
}

}  // namespace heed
