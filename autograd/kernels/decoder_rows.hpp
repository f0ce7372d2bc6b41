#pragma once

namespace heed::detail {

// The element-wise kernels of a modern decoder's layer, for n numbers. They run on one thread.

// In each run of 2 * pairs numbers, rotates (x[i], x[pairs + i]) by angle i, or back by it if
// `direction` is -1.
void rotate_pairs(const float* x, const float* cos, const float* sin, float direction, int pairs,
                  float* y, int n);

// y = gate σ(gate) x
void silu_gate(const float* gate, const float* x, float* y, int n);
void silu_gate_backward(const float* gate, const float* x, const float* dy, float* dgate, float* dx,
                        int n);

}  // namespace heed::detail
