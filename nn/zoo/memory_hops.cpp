#include "nn/zoo/memory_hops.hpp"

#include "autograd/ops.hpp"
#include "nn/init.hpp"

namespace heed {

MemoryHops::MemoryHops(int vocab, int size, const MemoryHopsOptions& options)
    : position_encoding_(options.position_encoding) {
  const int tables = detail::positive(options.hops, "MemoryHops", "hops") + 1;
  const auto table = [&](int rows) {
    return Embedding(rows, size, {normal_init({rows, size}, 0.1F)});
  };
  words = children("words", tables, [&] { return table(vocab); });
  times = children("times", tables, [&] { return table(options.max_age); });
}

// sentences [..., W] -> [..., W, size]: 0 for padding, and for feature k of d and word j of J,
//   l_kj = 1 + 4 (k - (d + 1) / 2) (j - (J + 1) / 2) / (d J)
// So early features favour early words, and late features late ones.
Tensor MemoryHops::word_weights(const Ids& sentences) const {
  const Tensor real = to_tensor(sentences != 0);
  if (!position_encoding_) return unsqueeze(real, -1);
  const int size = words[0].weight.size(1);
  const Tensor lengths = maximum(sum(real, -1, true), scalar(1));
  const Tensor place = (arange(sentences.size(-1)) + 0.5F) / lengths - 0.5F;
  const Tensor feature = (arange(size) + 0.5F) / static_cast<float>(size) - 0.5F;
  return unsqueeze(real, -1) + unsqueeze(4 * real * place, -1) * feature;
}

Attended MemoryHops::operator()(const Ids& story, const Ids& ages, const Ids& question,
                                bool linear) const {
  return call([&]() -> Attended {
    if (story.rank() != 3 || ages.shape() != story.shape().without(2) || question.rank() != 2 ||
        question.size(0) != story.size(0)) {
      detail::fail(
          "MemoryHops: expected a story [B, S, W], ages [B, S] and a question [B, W], got {}, {} "
          "and "
          "{}",
          story.shape(), ages.shape(), question.shape());
    }
    const Mask present = sum(to_tensor(story != 0), 2) > 0;  // [B, S]
    const Tensor weights = word_weights(story);
    const auto sentences = [&](std::size_t k) {
      return sum(words[k](story) * weights, 2) + times[k](ages);
    };

    Tensor u = sum(words[0](question) * word_weights(question), 1);  // [B, size]
    Tensor keys = sentences(0);                                      // [B, S, size]
    std::vector<Tensor> hops;
    for (std::size_t k = 1; k < words.size(); ++k) {
      const Tensor values = sentences(k);
      const Tensor scores = sum(keys * unsqueeze(u, 1), 2);
      hops.push_back(linear ? where(present, scores, 0) : softmax(scores, present));
      u = u + sum(values * unsqueeze(hops.back(), 2), 1);
      keys = values;
    }
    return {u, stack_along(hops, 1)};
  });
}

}  // namespace heed
