#pragma once

#include "autograd/array.hpp"
#include "autograd/kernels/attention_task.hpp"
#include "autograd/tensor.hpp"

namespace heed::detail {

// Attention that never stores its weights. `task` has the options, from `heads` to `dropout_key`,
// and the rest of it is filled in from the tensors. `visible` is [B, 1 or Q, T] or undefined.
// Its twin is in nn/tiled_attention.cpp, which also checks the shapes.
Tensor fused_tiled_attention(const AttentionTask& task, const Tensor& queries, const Tensor& keys,
                             const Tensor& values, const Mask& visible, const Tensor& bias);

// The same with no gradient, for the `time`, `keys` and `values` that `task` already has.
Tensor fused_cached_attention(const AttentionTask& task, const Tensor& queries, const Mask& visible,
                              const Tensor& bias);

}  // namespace heed::detail
