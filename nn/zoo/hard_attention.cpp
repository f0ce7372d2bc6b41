#include "nn/zoo/hard_attention.hpp"

#include <cmath>

#include "autograd/modes.hpp"
#include "autograd/ops.hpp"
#include "nn/masks.hpp"

namespace heed {

HardChoice hard_attention(const Tensor& scores, const Tensor& values, const Mask& visible) {
  if (values.rank() != 3 || scores.shape() != values.shape().without(2)) {
    detail::fail(
        "hard_attention: expected scores [batch, time] and values [batch, time, size], got {} and "
        "{}",
        scores.shape(), values.shape());
  }
  detail::check_padding_mask("hard_attention", visible, values);
  const Tensor log_weights = log_softmax(scores, visible);
  // With Gumbel noise added, the largest is a draw from the softmax.
  Tensor ranked = log_weights.detach();
  if (Random* random = training_random()) {
    ranked = ranked - log(-log(clamp(rand(scores.shape(), *random), 1e-20F, 1 - 1e-7F)));
  }
  const Ids positions = argmax(ranked);
  const Mask chosen = one_hot(positions, scores.size(1)) > 0;
  // [B, T]. A row whose positions are all hidden, by the mask or by scores of -inf, reads none.
  const Mask read = chosen & visible & (log_weights != -INFINITY);
  return {sum(where(unsqueeze(read, 2), values, 0), 1), positions,
          sum(where(read, log_weights, 0), 1)};
}

// The surrogate has the right gradient, but its value means nothing. Subtracting a detached copy
// cancels the value and keeps the gradient, so the loss that it joins still reads the same.
Tensor reinforce(const Tensor& log_probability, const Tensor& reward, const Tensor& baseline) {
  const Tensor advantage = expand(reward.detach() - baseline.detach(), log_probability.shape());
  const Tensor surrogate = -sum(advantage * log_probability);
  return surrogate - surrogate.detach();
}

}  // namespace heed
