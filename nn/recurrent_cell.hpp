#pragma once

#include "nn/module.hpp"

namespace heed {

enum class CellType { rnn, lstm, gru };

struct RecurrentState {
  Tensor hidden = {};  // undefined means zeros
  Tensor cell = {};    // an LSTM's only
};

// A recurrence's parameters. The G gates are stacked in PyTorch's order: input, forget, candidate,
// output for an LSTM; reset, update, candidate for a GRU.
struct RecurrentWeights {
  Tensor weight_ih;  // [G * hidden, inputs]
  Tensor weight_hh;  // [G * hidden, hidden]
  Tensor bias_ih;    // [G * hidden]
  Tensor bias_hh;    // [G * hidden]
};

// One step of a recurrent network, for a decoder whose next input depends on its last output.
class RecurrentCell : public Module {
 public:
  RecurrentCell(CellType type, int inputs, int hidden);

  // x [B, inputs], state [B, hidden] -> the next state [B, hidden]
  RecurrentState operator()(const Tensor& x, const RecurrentState& state = {}) const;

  RecurrentWeights weights;

 private:
  RecurrentState next_state(const Tensor& x, const RecurrentState& state) const;

  CellType type_;
};

struct RNNCell : RecurrentCell {
  RNNCell(int inputs, int hidden) : RecurrentCell(CellType::rnn, inputs, hidden) {}
};
struct LSTMCell : RecurrentCell {
  LSTMCell(int inputs, int hidden) : RecurrentCell(CellType::lstm, inputs, hidden) {}
};
struct GRUCell : RecurrentCell {
  GRUCell(int inputs, int hidden) : RecurrentCell(CellType::gru, inputs, hidden) {}
};

}  // namespace heed
