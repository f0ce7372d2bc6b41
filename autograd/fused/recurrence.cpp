#include "autograd/fused/recurrence.hpp"

#include <algorithm>

#include "autograd/graph.hpp"
#include "autograd/ops/create.hpp"
#include "autograd/packed_weight.hpp"

namespace heed::detail {

namespace {

// Sequences do not depend on each other, so each thread takes some of them through all the steps.
struct Recurrence {
  static constexpr int grain = 32;  // sequences that make it worth reading the weights

  GateKernels kernels;
  int batch, time, size;  // B, T, H
  Mask visible;
  bool reverse;
  Saved weight;
  Precision precision;
  // Kept by the forward pass: each step's gates [B, T, 4 H], and the state it began with [B, T, H].
  Tensor gates, hidden_before, cell_before;

  int width() const { return kernels.gates * size; }
  int step_at(int i) const { return reverse ? time - 1 - i : i; }
  bool skips(int place) const { return visible.defined() && visible[place] == 0; }
  std::int64_t cost() const { return std::int64_t{time} * width() * (size / 4 + 10); }

  // Takes the state from its initial to its final value, in place.
  void forward(const float* from_input, const float* bias, float* hidden, float* cell,
               float* outputs) {
    const auto w = packed_weight(weight, as_matrix(weight).transposed(), precision);
    float *all_gates = gates.mutable_data(), *old_hidden = hidden_before.mutable_data();
    float* old_cell = cell != nullptr ? cell_before.mutable_data() : nullptr;
    parallel_for(
        batch, cost(),
        [&](int begin, int end) {
          for (int i = 0; i < time; ++i) {
            const int t = step_at(i);
            multiply({hidden + begin * size, end - begin, size}, *w,
                     {all_gates + (begin * time + t) * 4 * size, time * 4 * size, false, bias});
            for (int b = begin; b < end; ++b) {
              const int place = b * time + t;
              float *h = hidden + b * size, *c = cell != nullptr ? cell + b * size : nullptr;
              std::copy_n(h, size, old_hidden + place * size);
              if (skips(place)) {
                std::fill_n(outputs + place * size, size, 0.0F);
                continue;
              }
              if (c != nullptr) std::copy_n(c, size, old_cell + place * size);
              kernels.forward({from_input + place * width(), all_gates + place * 4 * size, h, c},
                              size);
              std::copy_n(h, size, outputs + place * size);
            }
          }
        },
        grain);
  }

  // Takes the state's gradient from the final state back to the initial one, in place.
  void backward(const float* doutputs, float* dhidden, float* dcell, float* dfrom_input,
                float* dfrom_hidden) const {
    const auto w = packed_weight(weight, as_matrix(weight), for_gradients(precision));
    const float* before = (cell_before.defined() ? cell_before : hidden_before).data();
    parallel_for(
        batch, cost(),
        [&](int begin, int end) {
          for (int i = time - 1; i >= 0; --i) {
            const int t = step_at(i);
            for (int b = begin; b < end; ++b) {
              const int place = b * time + t;
              float *dh = dhidden + b * size, *dc = dcell != nullptr ? dcell + b * size : nullptr;
              float *dinput = dfrom_input + place * width(),
                    *dcarried = dfrom_hidden + place * width();
              if (skips(place)) {
                std::fill_n(dinput, width(), 0.0F);
                std::fill_n(dcarried, width(), 0.0F);
                continue;
              }
              if (doutputs != nullptr) {
                for (int j = 0; j < size; ++j) dh[j] += doutputs[place * size + j];
              }
              kernels.backward({gates.data() + place * 4 * size, before + place * size, dh, dc,
                                dinput, dcarried},
                               size);
            }
            multiply(
                {dfrom_hidden + (begin * time + t) * width(), end - begin, width(), time * width()},
                *w, {dhidden + begin * size, size, true});
          }
        },
        grain);
  }

  void operator()(std::span<const Tensor> dy, Gradients& dx) const {
    const auto start_from = [&](const Tensor& d) {
      return d.defined() ? d.clone() : zeros({batch, size});
    };
    Tensor dhidden = start_from(dy[1]),
           dcell = cell_before.defined() ? start_from(dy[2]) : Tensor();
    Tensor dfrom_input = Tensor::uninitialized({batch, time, width()});
    // Only a GRU treats its two sums differently.
    Tensor dfrom_hidden =
        kernels.gates == 3 ? Tensor::uninitialized(dfrom_input.shape()) : dfrom_input;
    backward(dy[0].defined() ? dy[0].data() : nullptr, dhidden.mutable_data(),
             dcell.defined() ? dcell.mutable_data() : nullptr, dfrom_input.mutable_data(),
             dfrom_hidden.mutable_data());

    if (dx[3].wanted()) {  // one product for all the steps
      const Gradient::Target to = dx[3].target();
      multiply(as_matrix(dfrom_hidden).transposed(), as_matrix(hidden_before), precision,
               {to.data, size, to.add});
    }
    if (dx[4].wanted()) add_column_sums(as_matrix(dfrom_hidden), dx[4].data());
    dx[0] += dfrom_input;
    dx[1] += dhidden;
    dx[2] += dcell;
  }
};

}  // namespace

std::vector<Tensor> fused_recurrence(GateKernels kernels, const Tensor& from_input,
                                     const Tensor& hidden, const Tensor& cell,
                                     const Tensor& weight_hh, const Tensor& bias_hh,
                                     const Mask& visible, bool reverse) {
  const int batch = from_input.size(0), time = from_input.size(1), size = hidden.size(1);
  const auto per_step = [&](int width) { return Tensor::uninitialized({batch, time, width}); };
  Recurrence recurrence{kernels,
                        batch,
                        time,
                        size,
                        visible,
                        reverse,
                        Saved(weight_hh),
                        precision_for(weight_hh),
                        per_step(4 * size),
                        per_step(size),
                        cell.defined() ? per_step(size) : Tensor()};
  Tensor outputs = per_step(size), h = hidden.clone(), c = cell.defined() ? cell.clone() : Tensor();
  recurrence.forward(from_input.data(), bias_hh.data(), h.mutable_data(),
                     c.defined() ? c.mutable_data() : nullptr, outputs.mutable_data());
  return record_many("recurrence", {outputs, h, c}, {from_input, hidden, cell, weight_hh, bias_hh},
                     std::move(recurrence));
}

}  // namespace heed::detail
