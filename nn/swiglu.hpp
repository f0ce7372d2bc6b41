#pragma once

#include "nn/linear.hpp"

namespace heed {

struct SwiGLUOptions {
  bool bias = false;
};

// A gated feed-forward block (Shazeer, 2020): down(silu(gate x) ⊙ up x), where silu(g) = g σ(g).
class SwiGLU : public Module {
 public:
  SwiGLU(int size, int hidden, const SwiGLUOptions& options = {});

  // [..., size] -> [..., size]
  Tensor operator()(const Tensor& x) const;

  Linear gate_proj, up_proj, down_proj;
};

}  // namespace heed
