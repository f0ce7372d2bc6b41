#pragma once

namespace heed::detail {

// The element-by-element half of one recurrent step, for one sequence with n hidden units.
// nn/recurrent_cell.cpp has the same equations in tensor operations.

struct GateStep {
  const float* from_input;  // [G n]: W_ih x + b_ih
  float* gates;             // [4 n]: comes with W_hh h + b_hh, leaves with what backward needs
  float* hidden;            // [n], updated in place
  float* cell;              // [n], likewise
};

struct GateStepBackward {
  const float* gates;   // as the forward step left them
  const float* before;  // [n]: the cell state (LSTM) or hidden state (GRU) that the step began with
  float* dhidden;      // [n]: of the new state, then of the old one apart from its way through W_hh
  float* dcell;        // [n]: of the new state, then of the old one
  float* dfrom_input;  // [G n]
  float* dfrom_hidden;  // [G n]; written only for a GRU, as elsewhere it equals dfrom_input
};

struct GateKernels {
  int gates;  // G
  void (*forward)(GateStep step, int n);
  void (*backward)(GateStepBackward step, int n);
};

GateKernels rnn_kernels();
GateKernels lstm_kernels();
GateKernels gru_kernels();

}  // namespace heed::detail
