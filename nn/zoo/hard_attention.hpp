#pragma once

#include "autograd/array.hpp"
#include "autograd/tensor.hpp"

namespace heed {

struct HardChoice {
  Tensor context;          // [B, V], the value at the chosen position
  Ids positions;           // [B]
  Tensor log_probability;  // [B], of having chosen it
};

// Hard attention reads one position instead of a mean of all (Xu et al., 2015). In a Training scope
// it draws the position from softmax(scores); otherwise it takes the likeliest.
// scores [B, T], values [B, T, V], visible [B, T]. A row with nothing visible gives zeros.
HardChoice hard_attention(const Tensor& scores, const Tensor& values, const Mask& visible = {});

// A draw has no derivative. REINFORCE (Williams, 1992) instead makes a choice likelier in
// proportion to how much better than expected it turned out:
//
//   ∇ E[reward] = E[(reward - baseline) ∇ ln p(choice)]
//
// Returns a scalar to add to a summed loss. Its value is 0, and its gradient minus that estimate.
// The reward and the baseline broadcast to the log-probabilities, and get no gradient. The baseline
// only lowers the variance, as long as it does not depend on the choice.
Tensor reinforce(const Tensor& log_probability, const Tensor& reward, const Tensor& baseline);

}  // namespace heed
