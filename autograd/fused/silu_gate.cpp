#include "autograd/fused/silu_gate.hpp"

#include <utility>

#include "autograd/graph.hpp"
#include "autograd/kernels/decoder_rows.hpp"

namespace heed::detail {

Tensor fused_silu_gate(const Tensor& gate, const Tensor& x) {
  if (gate.shape() != x.shape()) {
    fail("SwiGLU: a gate of shape {} does not fit values of shape {}", gate.shape(), x.shape());
  }
  Tensor y = Tensor::uninitialized(x.shape());
  parallel_for(x.numel(), 6, [&, out = y.mutable_data()](int begin, int end) {
    silu_gate(gate.data() + begin, x.data() + begin, out + begin, end - begin);
  });

  auto backward = [gate = Saved(gate), x = Saved(x)](const Tensor& dy, Gradients& dx) {
    Tensor dgate = Tensor::uninitialized(dy.shape()), dvalue = Tensor::uninitialized(dy.shape());
    const float *gates = gate->data(), *values = x->data();
    float *to_gate = dgate.mutable_data(), *to_value = dvalue.mutable_data();
    parallel_for(dy.numel(), 10, [&](int begin, int end) {
      silu_gate_backward(gates + begin, values + begin, dy.data() + begin, to_gate + begin,
                         to_value + begin, end - begin);
    });
    dx[0] += std::move(dgate);
    dx[1] += std::move(dvalue);
  };
  return record("silu_gate", y, {gate, x}, std::move(backward));
}

}  // namespace heed::detail
