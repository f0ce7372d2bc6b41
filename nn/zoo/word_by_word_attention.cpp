#include "nn/zoo/word_by_word_attention.hpp"

#include "autograd/ops.hpp"

namespace heed {

WordByWordAttention::WordByWordAttention(int size)
    : attention(child("attention", AdditiveAttention(2 * size, size, size))),
      carry(child("carry", Linear(size, size, {.bias = false}))) {}

Attended WordByWordAttention::operator()(const Tensor& words, const Mask& real, const Tensor& other,
                                         const Mask& visible) const {
  return call([&]() -> Attended {
    detail::check_sequences("WordByWordAttention", words, real, other, visible);
    const Memory memory = attention.prepare(other, visible);
    Tensor summary = zeros(words.shape().without(1));  // r [B, size]
    std::vector<Tensor> rows;
    for (int t = 0; t < words.size(1); ++t) {
      const Attended found = attention(concat({select(words, 1, t), summary}, 1), memory);
      const Mask is_word = real.defined() ? narrow(real, 1, t, 1) : Mask();
      summary = where(is_word, found.context + tanh(carry(summary)), summary);
      rows.push_back(found.weights);
    }
    return {summary, stack_along(rows, 1)};
  });
}

}  // namespace heed
