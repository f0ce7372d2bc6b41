#include "nn/recurrent.hpp"

#include "autograd/fused/recurrence.hpp"
#include "autograd/modes.hpp"
#include "autograd/ops.hpp"
#include "nn/masks.hpp"
#include "nn/recurrent_step.hpp"

namespace heed {

namespace {

// One layer in one direction, from x [B, T, inputs] and a state [B, hidden].
// The readable twin. The fused operation runs by default.
RecurrentOutput reference_pass(CellType type, const RecurrentWeights& w, const Tensor& x,
                               const Mask& visible, RecurrentState state, bool reverse) {
  const int time = x.size(1);
  std::vector<Tensor> outputs(time);
  for (int i = 0; i < time; ++i) {
    const int t = reverse ? time - 1 - i : i;
    const Mask real = visible.defined() ? narrow(visible, 1, t, 1) : Mask();  // [B, 1]
    RecurrentState next = detail::reference_step(type, w, select(x, 1, t), state);
    outputs[t] = where(real, next.hidden, 0);
    state.hidden = where(real, next.hidden, state.hidden);
    if (type == CellType::lstm) state.cell = where(real, next.cell, state.cell);
  }
  return {time > 0 ? stack_along(outputs, 1) : zeros({x.size(0), 0, state.hidden.size(1)}), state};
}

RecurrentOutput fused_pass(CellType type, const RecurrentWeights& w, const Tensor& x,
                           const Mask& visible, RecurrentState state, bool reverse) {
  std::vector<Tensor> results =
      detail::fused_recurrence(detail::gate_kernels(type), linear(x, w.weight_ih, w.bias_ih),
                               state.hidden, state.cell, w.weight_hh, w.bias_hh, visible, reverse);
  state = {results[1], results[2]};
  return {results[0], state};
}

RecurrentOptions both_directions(RecurrentOptions options) {
  options.bidirectional = true;
  return options;
}

}  // namespace

Recurrent::Recurrent(CellType type, int inputs, int hidden, const RecurrentOptions& options)
    : type_(type), options_(options) {
  detail::positive(options.layers, detail::layer_name(type), "layers");
  detail::dropout_probability(options.dropout);
  add_hook_point("hidden");
  if (type == CellType::lstm) add_hook_point("cell");
  const int directions = options.bidirectional ? 2 : 1;
  for (int layer = 0; layer < options.layers; ++layer) {
    for (int direction = 0; direction < directions; ++direction) {
      const auto adopt = [&](const std::string& name, const Tensor& values) {
        return parameter(fmt::format("{}_l{}{}", name, layer, direction == 1 ? "_reverse" : ""),
                         values);
      };
      weights.push_back(detail::make_recurrent_weights(
          type, layer == 0 ? inputs : directions * hidden, hidden, adopt));
    }
  }
}

RecurrentOutput Recurrent::operator()(const Tensor& x, const Mask& visible,
                                      const RecurrentState& initial) const {
  return call([&]() -> RecurrentOutput {
    const auto [outputs, state] = run_layers(x, visible, initial);
    return {outputs, {hook_point("hidden", state.hidden), hook_point("cell", state.cell)}};
  });
}

RecurrentOutput Recurrent::run_layers(const Tensor& x, const Mask& visible,
                                      const RecurrentState& initial) const {
  const char* name = detail::layer_name(type_);
  const int inputs = weights[0].weight_ih.size(1), hidden = weights[0].weight_hh.size(1);
  if (x.rank() != 3 || x.size(2) != inputs) {
    detail::fail("{}: expected an input [batch, time, {}], got {}", name, inputs, x.shape());
  }
  if (visible.defined() && visible.shape() != x.shape().without(2)) {
    detail::fail("{}: a mask of shape {} does not fit an input of shape {}", name, visible.shape(),
                 x.shape());
  }
  detail::check_padding_mask(name, visible, x);
  const int directions = options_.bidirectional ? 2 : 1;
  const bool lstm = type_ == CellType::lstm;
  const RecurrentState start =
      detail::complete_state(type_, initial, {options_.layers * directions, x.size(0), hidden});
  const auto pass = using_reference() ? reference_pass : fused_pass;

  Tensor sequence = x;
  std::vector<Tensor> final_hidden, final_cell;
  for (int layer = 0, i = 0; layer < options_.layers; ++layer) {
    if (layer > 0) sequence = dropout(sequence, options_.dropout);
    std::vector<Tensor> sides;
    for (int direction = 0; direction < directions; ++direction, ++i) {
      const RecurrentState state{select(start.hidden, 0, i),
                                 lstm ? select(start.cell, 0, i) : Tensor()};
      const RecurrentOutput result =
          pass(type_, weights[i], sequence, visible, state, direction == 1);
      sides.push_back(result.outputs);
      final_hidden.push_back(result.state.hidden);
      final_cell.push_back(result.state.cell);
    }
    sequence = directions == 2 ? concat(sides, 2) : sides[0];
  }
  return {sequence, {stack_along(final_hidden, 0), lstm ? stack_along(final_cell, 0) : Tensor()}};
}

Tensor RecurrentOutput::last() const {
  const int directions = outputs.size(2) / state.hidden.size(2);
  return concat(unbind(narrow(state.hidden, 0, -directions, directions), 0), 1);
}

BiLSTM::BiLSTM(int inputs, int hidden, RecurrentOptions options)
    : Recurrent(CellType::lstm, inputs, hidden, both_directions(options)) {}

}  // namespace heed
