#pragma once

#include <functional>

#include "autograd/kernels/gates.hpp"
#include "nn/recurrent_cell.hpp"

// What the cells share with the layers over whole sequences. It is defined in recurrent_cell.cpp.

namespace heed::detail {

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

}  // namespace heed::detail
