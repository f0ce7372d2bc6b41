#include "nn/swiglu.hpp"

#include "autograd/fused/silu_gate.hpp"
#include "autograd/modes.hpp"
#include "autograd/ops.hpp"

namespace heed {

SwiGLU::SwiGLU(int size, int hidden, const SwiGLUOptions& options)
    : gate_proj(
          child("gate_proj", Linear(detail::positive(size, "SwiGLU", "size"),
                                    detail::positive(hidden, "SwiGLU", "hidden"), {options.bias}))),
      up_proj(child("up_proj", Linear(size, hidden, {options.bias}))),
      down_proj(child("down_proj", Linear(hidden, size, {options.bias}))) {}

Tensor SwiGLU::operator()(const Tensor& x) const {
  return call([&] {
    const Tensor gate = gate_proj(x), up = up_proj(x);  // [..., hidden]
    // The readable twin. The fused operation runs by default.
    if (using_reference()) return down_proj(gate * sigmoid(gate) * up);
    return down_proj(detail::fused_silu_gate(gate, up));
  });
}

}  // namespace heed
