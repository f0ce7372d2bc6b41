#pragma once

#include <vector>

#include "autograd/array.hpp"
#include "autograd/kernels/gates.hpp"
#include "autograd/tensor.hpp"

namespace heed::detail {

// A whole RNN, LSTM or GRU sequence as one operation. Its twin is in nn/recurrent.cpp.
//   from_input [B, T, G * H] is W_ih x + b_ih for all steps, which needs no recurrence
//   hidden [B, H], and cell [B, H] for an LSTM or else undefined, are the initial state
//   visible [B, T], if defined, is false at steps to pass over
// Returns {outputs [B, T, H], final hidden, final cell}.
std::vector<Tensor> fused_recurrence(GateKernels kernels, const Tensor& from_input,
                                     const Tensor& hidden, const Tensor& cell,
                                     const Tensor& weight_hh, const Tensor& bias_hh,
                                     const Mask& visible, bool reverse);

}  // namespace heed::detail
