#include "nn/zoo/coattention.hpp"

#include "autograd/ops.hpp"

namespace heed {

MutualAttention coattention(const Tensor& passage, const Mask& in_passage, const Tensor& question,
                            const Mask& in_question) {
  detail::check_sequences("coattention", passage, in_passage, question, in_question);
  Tensor affinity = matmul(passage, question, {.transpose_b = true});  // L [B, P, Q]
  Tensor to_passage = softmax(transpose(affinity), detail::for_all_queries(in_passage));
  Tensor to_question = softmax(affinity, detail::for_all_queries(in_question));
  Tensor summaries = matmul(to_passage, passage);  // [B, Q, size]
  return {matmul(to_question, concat({question, summaries}, 2)), to_question, to_passage};
}

}  // namespace heed
