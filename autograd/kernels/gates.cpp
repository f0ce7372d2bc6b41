#include "autograd/kernels/gates.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "autograd/kernels/gates.cpp"
#include <hwy/foreach_target.h>

#include "autograd/kernels/simd.hpp"

HWY_BEFORE_NAMESPACE();
namespace heed::detail::HWY_NAMESPACE {

void rnn_forward(GateStep s, int n) {
  for_each_vector(n, [&](auto at) HWY_ATTR {
    const Vector h = tanh_of(at.load(s.from_input) + at.load(s.gates));
    at.store(s.gates, h);
    at.store(s.hidden, h);
  });
}

void rnn_backward(GateStepBackward s, int n) {
  for_each_vector(n, [&](auto at) HWY_ATTR {
    const Vector h = at.load(s.gates);
    at.store(s.dfrom_input, at.load(s.dhidden) * (all(1) - h * h));
    at.store(s.dhidden, all(0));
  });
}

void lstm_forward(GateStep s, int n) {
  // One gate at a time, whose short loop lets the CPU overlap many vectors.
  for (int gate = 0; gate < 4; ++gate) {
    float* out = s.gates + gate * n;
    for_each_vector(n, [&](auto at) HWY_ATTR {
      const Vector sum = at.load(s.from_input + gate * n) + at.load(out);
      at.store(out, gate == 2 ? tanh_of(sum) : sigmoid_of(sum));
    });
  }
  for_each_vector(n, [&](auto at) HWY_ATTR {
    const Vector i = at.load(s.gates), f = at.load(s.gates + n);
    const Vector g = at.load(s.gates + 2 * n), o = at.load(s.gates + 3 * n);
    const Vector c = f * at.load(s.cell) + i * g;
    at.store(s.cell, c);
    at.store(s.hidden, o * tanh_of(c));
  });
}

void lstm_backward(GateStepBackward s, int n) {
  const Vector one = all(1);
  for_each_vector(n, [&](auto at) HWY_ATTR {
    const Vector i = at.load(s.gates), f = at.load(s.gates + n);
    const Vector g = at.load(s.gates + 2 * n), o = at.load(s.gates + 3 * n);
    const Vector old_c = at.load(s.before), squashed = tanh_of(f * old_c + i * g);
    const Vector dh = at.load(s.dhidden);
    const Vector dc = at.load(s.dcell) + dh * o * (one - squashed * squashed);
    at.store(s.dfrom_input, dc * g * i * (one - i));
    at.store(s.dfrom_input + n, dc * old_c * f * (one - f));
    at.store(s.dfrom_input + 2 * n, dc * i * (one - g * g));
    at.store(s.dfrom_input + 3 * n, dh * squashed * o * (one - o));
    at.store(s.dcell, dc * f);
    at.store(s.dhidden, all(0));
  });
}

// Leaves r, z, the candidate's part of W_hh h + b_hh, and the candidate.
void gru_forward(GateStep s, int n) {
  for_each_vector(2 * n, [&](auto at) HWY_ATTR {
    at.store(s.gates, sigmoid_of(at.load(s.from_input) + at.load(s.gates)));
  });
  for_each_vector(n, [&](auto at) HWY_ATTR {
    const Vector r = at.load(s.gates), z = at.load(s.gates + n), carried = at.load(s.gates + 2 * n);
    const Vector candidate = tanh_of(at.load(s.from_input + 2 * n) + r * carried);
    at.store(s.gates + 3 * n, candidate);
    at.store(s.hidden, candidate + z * (at.load(s.hidden) - candidate));
  });
}

void gru_backward(GateStepBackward s, int n) {
  const Vector one = all(1);
  for_each_vector(n, [&](auto at) HWY_ATTR {
    const Vector r = at.load(s.gates), z = at.load(s.gates + n), carried = at.load(s.gates + 2 * n);
    const Vector candidate = at.load(s.gates + 3 * n), dh = at.load(s.dhidden);
    const Vector dcandidate = dh * (one - z) * (one - candidate * candidate);
    const Vector dr = dcandidate * carried * r * (one - r);
    const Vector dz = dh * (at.load(s.before) - candidate) * z * (one - z);
    for (float* dsum : {s.dfrom_input, s.dfrom_hidden}) {
      at.store(dsum, dr);
      at.store(dsum + n, dz);
    }
    at.store(s.dfrom_input + 2 * n, dcandidate);
    at.store(s.dfrom_hidden + 2 * n, dcandidate * r);
    at.store(s.dhidden, dh * z);
  });
}

GateKernels rnn_kernels() { return {1, rnn_forward, rnn_backward}; }
GateKernels lstm_kernels() { return {4, lstm_forward, lstm_backward}; }
GateKernels gru_kernels() { return {3, gru_forward, gru_backward}; }

}  // namespace heed::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace heed::detail {

HWY_EXPORT(rnn_kernels);
HWY_EXPORT(lstm_kernels);
HWY_EXPORT(gru_kernels);

GateKernels rnn_kernels() { return HWY_DYNAMIC_DISPATCH(rnn_kernels)(); }
GateKernels lstm_kernels() { return HWY_DYNAMIC_DISPATCH(lstm_kernels)(); }
GateKernels gru_kernels() { return HWY_DYNAMIC_DISPATCH(gru_kernels)(); }

}  // namespace heed::detail
#endif
