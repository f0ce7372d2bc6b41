#pragma once

#include "autograd/kernels/gates.hpp"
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

namespace detail {

// The readable twin of one step. `state` is complete: see complete_state().
RecurrentState reference_step(CellType type, const RecurrentWeights& w, const Tensor& x,
                              const RecurrentState& state);
// `state` with zeros for its missing parts, or an error if it does not have `shape`.
RecurrentState complete_state(CellType type, const RecurrentState& state, const Shape& shape);
// New weights, each passed through adopt(name, values).
RecurrentWeights make_recurrent_weights(
    CellType type, int inputs, int hidden,
    const std::function<Tensor(const std::string&, const Tensor&)>& adopt);
const char* layer_name(CellType type);
GateKernels gate_kernels(CellType type);

}  // namespace detail

}  // namespace heed
