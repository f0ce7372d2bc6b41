#pragma once

#include <vector>

#include "autograd/array.hpp"
#include "nn/recurrent_cell.hpp"

namespace heed {

struct RecurrentOptions {
  int layers = 1;
  bool bidirectional = false;
  float dropout = 0;  // between layers
};

// With D = 2 directions if bidirectional, and 1 if not:
struct RecurrentOutput {
  Tensor outputs;        // [B, T, D * hidden], the top layer's; zero at padding
  RecurrentState state;  // [layers * D, B, hidden], after each direction's last real token

  // [B, D * hidden]: the top layer's final states side by side, a summary of each sequence.
  Tensor last() const;
};

// A recurrent network over whole sequences, stacked and in one or both directions.
class Recurrent : public Module {
 public:
  Recurrent(CellType type, int inputs, int hidden, const RecurrentOptions& options = {});

  // x [B, T, inputs]; visible [B, T] is false at padding, which the state passes over unchanged;
  // initial [layers * D, B, hidden].
  RecurrentOutput operator()(const Tensor& x, const Mask& visible = {},
                             const RecurrentState& initial = {}) const;

  std::vector<RecurrentWeights> weights;  // layer 0, layer 0 reversed, layer 1, ...

 private:
  RecurrentOutput run_layers(const Tensor& x, const Mask& visible,
                             const RecurrentState& initial) const;

  CellType type_;
  RecurrentOptions options_;
};

struct RNN : Recurrent {
  RNN(int inputs, int hidden, const RecurrentOptions& options = {})
      : Recurrent(CellType::rnn, inputs, hidden, options) {}
};
struct LSTM : Recurrent {
  LSTM(int inputs, int hidden, const RecurrentOptions& options = {})
      : Recurrent(CellType::lstm, inputs, hidden, options) {}
};
struct GRU : Recurrent {
  GRU(int inputs, int hidden, const RecurrentOptions& options = {})
      : Recurrent(CellType::gru, inputs, hidden, options) {}
};
// An LSTM that is always bidirectional.
struct BiLSTM : Recurrent {
  BiLSTM(int inputs, int hidden, RecurrentOptions options = {});
};

}  // namespace heed
