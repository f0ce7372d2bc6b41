#pragma once

#include "autograd/tensor.hpp"

namespace heed::detail {

// scores[b, q, t] = v · tanh(queries[b, q] + keys[b, t]): queries [B, Q, A], keys [B, T, A],
// v [1, A] -> [B, Q, T]. Its twin is in nn/additive_attention.cpp.
Tensor fused_additive_scores(const Tensor& queries, const Tensor& keys, const Tensor& v);

}  // namespace heed::detail
