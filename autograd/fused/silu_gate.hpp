#pragma once

#include "autograd/tensor.hpp"

namespace heed::detail {

// gate σ(gate) x, for two tensors of one shape. Its twin is in nn/swiglu.cpp.
Tensor fused_silu_gate(const Tensor& gate, const Tensor& x);

}  // namespace heed::detail
