#include "autograd/kernels/additive_energy.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "autograd/kernels/additive_energy.cpp"
#include <hwy/foreach_target.h>

#include "autograd/kernels/simd.hpp"

HWY_BEFORE_NAMESPACE();
namespace heed::detail::HWY_NAMESPACE {

void additive_energies(const float* query, const float* keys, const float* v, float* hidden,
                       float* energies, int count, int n) {
  for (int j = 0; j < count; ++j, keys += n, hidden += n) {
    Vector energy = all(0);
    for_each_vector(n, [&](auto at) HWY_ATTR {
      const Vector h = tanh_of(at.load(query) + at.load(keys));
      at.store(hidden, h);
      energy = energy + h * at.load(v);
    });
    energies[j] = sum_of(energy);
  }
}

void additive_energies_backward(const float* hidden, const float* v, const float* denergies,
                                float* dquery, float* dkeys, float* dv, int count, int n) {
  for (int j = 0; j < count; ++j, dkeys += n, hidden += n) {
    const Vector denergy = all(denergies[j]);
    for_each_vector(n, [&](auto at) HWY_ATTR {
      const Vector h = at.load(hidden), dsum = denergy * at.load(v) * (all(1) - h * h);
      at.store(dquery, at.load(dquery) + dsum);
      at.store(dkeys, at.load(dkeys) + dsum);
      at.store(dv, at.load(dv) + denergy * h);
    });
  }
}

}  // namespace heed::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace heed::detail {

HWY_EXPORT(additive_energies);
HWY_EXPORT(additive_energies_backward);

void additive_energies(const float* query, const float* keys, const float* v, float* hidden,
                       float* energies, int count, int n) {
  HWY_DYNAMIC_DISPATCH(additive_energies)(query, keys, v, hidden, energies, count, n);
}

void additive_energies_backward(const float* hidden, const float* v, const float* denergies,
                                float* dquery, float* dkeys, float* dv, int count, int n) {
  HWY_DYNAMIC_DISPATCH(additive_energies_backward)
  (hidden, v, denergies, dquery, dkeys, dv, count, n);
}

}  // namespace heed::detail
#endif
