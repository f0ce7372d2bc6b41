#include "nn/recurrent_cell.hpp"

#include <cmath>

#include "autograd/fused/recurrence.hpp"
#include "autograd/modes.hpp"
#include "autograd/ops.hpp"
#include "nn/init.hpp"
#include "nn/recurrent_step.hpp"

namespace heed {

// The readable twin. The fused operation runs by default.
RecurrentState detail::reference_step(CellType type, const RecurrentWeights& w, const Tensor& x,
                                      const RecurrentState& state) {
  Tensor from_input = linear(x, w.weight_ih, w.bias_ih);              // [B, G * hidden]
  Tensor from_hidden = linear(state.hidden, w.weight_hh, w.bias_hh);  // [B, G * hidden]

  // Elman (1990)
  if (type == CellType::rnn) return {tanh(from_input + from_hidden)};

  // Hochreiter and Schmidhuber (1997), with the forget gate of Gers et al. (2000)
  if (type == CellType::lstm) {
    std::vector<Tensor> gates = chunk(from_input + from_hidden, 4, 1);
    Tensor input = sigmoid(gates[0]), forget = sigmoid(gates[1]);
    Tensor candidate = tanh(gates[2]), output = sigmoid(gates[3]);
    Tensor cell = forget * state.cell + input * candidate;
    return {output * tanh(cell), cell};
  }

  // Cho et al. (2014), in PyTorch's form: the reset gate multiplies after the product.
  std::vector<Tensor> in = chunk(from_input, 3, 1), carried = chunk(from_hidden, 3, 1);
  Tensor reset = sigmoid(in[0] + carried[0]), update = sigmoid(in[1] + carried[1]);
  Tensor candidate = tanh(in[2] + reset * carried[2]);
  return {(1 - update) * candidate + update * state.hidden};
}

RecurrentCell::RecurrentCell(CellType type, int inputs, int hidden)
    : weights(detail::make_recurrent_weights(
          type, inputs, hidden,
          [&](const std::string& name, const Tensor& values) { return parameter(name, values); })),
      type_(type) {
  if (type == CellType::lstm) add_hook_point("cell");
}

RecurrentState RecurrentCell::operator()(const Tensor& x, const RecurrentState& state) const {
  return call([&]() -> RecurrentState {
    const auto [hidden, cell] = next_state(x, state);
    return {hidden, hook_point("cell", cell)};
  });
}

RecurrentState RecurrentCell::next_state(const Tensor& x, const RecurrentState& state) const {
  if (x.rank() != 2 || x.size(1) != weights.weight_ih.size(1)) {
    detail::fail("{}Cell: expected an input [batch, {}], got {}", detail::layer_name(type_),
                 weights.weight_ih.size(1), x.shape());
  }
  const RecurrentState start =
      detail::complete_state(type_, state, {x.size(0), weights.weight_hh.size(1)});
  if (using_reference()) return detail::reference_step(type_, weights, x, start);

  const std::vector<Tensor> results = detail::fused_recurrence(  // a sequence of one step
      detail::gate_kernels(type_), unsqueeze(linear(x, weights.weight_ih, weights.bias_ih), 1),
      start.hidden, start.cell, weights.weight_hh, weights.bias_hh, {}, false);
  return {results[1], results[2]};
}

RecurrentState detail::complete_state(CellType type, const RecurrentState& state,
                                      const Shape& shape) {
  const auto complete = [&](const Tensor& part) {
    if (!part.defined()) return zeros(shape);
    if (part.shape() != shape) {
      fail("{}: expected a state of shape {}, got {}", layer_name(type), shape, part.shape());
    }
    return part;
  };
  if (type != CellType::lstm && state.cell.defined()) {
    fail("{}: only an LSTM has a cell state", layer_name(type));
  }
  return {complete(state.hidden), type == CellType::lstm ? complete(state.cell) : Tensor()};
}

RecurrentWeights detail::make_recurrent_weights(
    CellType type, int inputs, int hidden,
    const std::function<Tensor(const std::string&, const Tensor&)>& adopt) {
  positive(inputs, layer_name(type), "inputs");
  const int rows =
      Shape{gate_kernels(type).gates, positive(hidden, layer_name(type), "hidden")}.numel();
  const float bound = 1 / std::sqrt(static_cast<float>(hidden));
  return {adopt("weight_ih", uniform_init({rows, inputs}, bound)),
          adopt("weight_hh", uniform_init({rows, hidden}, bound)),
          adopt("bias_ih", uniform_init({rows}, bound)),
          adopt("bias_hh", uniform_init({rows}, bound))};
}

const char* detail::layer_name(CellType type) {
  return type == CellType::lstm ? "LSTM" : type == CellType::gru ? "GRU" : "RNN";
}

detail::GateKernels detail::gate_kernels(CellType type) {
  return type == CellType::lstm  ? lstm_kernels()
         : type == CellType::gru ? gru_kernels()
                                 : rnn_kernels();
}

}  // namespace heed
