#pragma once

namespace heed::detail {

// One step of Adam, with everything that is the same for all elements worked out beforehand:
//   g' = gradient_scale g + l2 w
//   m = beta1 m + (1 - beta1) g'
//   v = beta2 v + (1 - beta2) g'²
//   w = shrink w - step_size m / (√v correction + epsilon)
struct AdamStep {
  float gradient_scale, l2, shrink, beta1, beta2, step_size, correction, epsilon;
};
void adam_update(const AdamStep& step, float* w, const float* g, float* m, float* v, int n);

// Σ x², which overflows for no finite x.
double sum_of_squares(const float* x, int n);

}  // namespace heed::detail
