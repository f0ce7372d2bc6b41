#include "autograd/kernels/decoder_rows.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "autograd/kernels/decoder_rows.cpp"
#include <hwy/foreach_target.h>

#include "autograd/kernels/simd.hpp"

HWY_BEFORE_NAMESPACE();
namespace heed::detail::HWY_NAMESPACE {

void rotate_pairs(const float* x, const float* cos, const float* sin, float direction, int pairs,
                  float* y, int n) {
  for (int first = 0; first < n; first += 2 * pairs) {
    for_each_vector(pairs, [&](auto at) HWY_ATTR {
      const Vector a = at.load(x + first), b = at.load(x + first + pairs);
      const Vector c = at.load(cos), s = at.load(sin) * all(direction);
      at.store(y + first, a * c - b * s);
      at.store(y + first + pairs, b * c + a * s);
    });
  }
}

// σ(g) = 1 / (1 + e^-g) = e^g / (1 + e^g). Choosing by the sign keeps the exponent negative.
HWY_INLINE Vector gate_opening(Vector g) {
  const Vector e = exp_of_negative(hn::Neg(hn::Abs(g)));
  return hn::IfThenElse(g < all(0), e, all(1)) / (all(1) + e);
}

void silu_gate(const float* gate, const float* x, float* y, int n) {
  for_each_vector(n, [&](auto at) HWY_ATTR {
    const Vector g = at.load(gate);
    at.store(y, g * gate_opening(g) * at.load(x));
  });
}

// The slope of g σ(g) is σ (1 + g (1 - σ)).
void silu_gate_backward(const float* gate, const float* x, const float* dy, float* dgate, float* dx,
                        int n) {
  for_each_vector(n, [&](auto at) HWY_ATTR {
    const Vector g = at.load(gate), s = gate_opening(g), d = at.load(dy);
    at.store(dgate, d * at.load(x) * s * hn::MulAdd(g, all(1) - s, all(1)));
    at.store(dx, d * g * s);
  });
}

}  // namespace heed::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace heed::detail {

HWY_EXPORT(rotate_pairs);
HWY_EXPORT(silu_gate);
HWY_EXPORT(silu_gate_backward);

void rotate_pairs(const float* x, const float* cos, const float* sin, float direction, int pairs,
                  float* y, int n) {
  HWY_DYNAMIC_DISPATCH(rotate_pairs)(x, cos, sin, direction, pairs, y, n);
}

void silu_gate(const float* gate, const float* x, float* y, int n) {
  HWY_DYNAMIC_DISPATCH(silu_gate)(gate, x, y, n);
}

void silu_gate_backward(const float* gate, const float* x, const float* dy, float* dgate, float* dx,
                        int n) {
  HWY_DYNAMIC_DISPATCH(silu_gate_backward)(gate, x, dy, dgate, dx, n);
}

}  // namespace heed::detail
#endif
