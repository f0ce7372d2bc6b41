#include "autograd/kernels/update.hpp"

#include <numeric>
#include <vector>

#include "autograd/kernels/parallel.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "autograd/kernels/update.cpp"
#include <hwy/foreach_target.h>

#include "autograd/kernels/simd.hpp"

HWY_BEFORE_NAMESPACE();
namespace heed::detail::HWY_NAMESPACE {

void adam_range(AdamStep s, float* w, const float* g, float* m, float* v, int n) {
  for_each_vector(n, [&](auto at) HWY_ATTR {
    const Vector weight = at.load(w);
    const Vector gradient = all(s.gradient_scale) * at.load(g) + all(s.l2) * weight;
    const Vector mean = all(s.beta1) * at.load(m) + all(1 - s.beta1) * gradient;
    const Vector square = all(s.beta2) * at.load(v) + all(1 - s.beta2) * gradient * gradient;
    const Vector deviation = hn::Sqrt(square) * all(s.correction) + all(s.epsilon);
    at.store(m, mean);
    at.store(v, square);
    at.store(w, all(s.shrink) * weight - all(s.step_size) * mean / deviation);
  });
}

double squares_of_block(const float* x, int n) {
  Vector squares = all(0);
  for_each_vector(n, [&](auto at) HWY_ATTR { squares = squares + at.load(x) * at.load(x); });
  double total = sum_of(squares);
  if (std::isinf(total)) {  // rare enough to do again slowly
    total = 0;
    for (int i = 0; i < n; ++i) total += static_cast<double>(x[i]) * x[i];
  }
  return total;
}

}  // namespace heed::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace heed::detail {

HWY_EXPORT(adam_range);
HWY_EXPORT(squares_of_block);

void adam_update(const AdamStep& step, float* w, const float* g, float* m, float* v, int n) {
  parallel_for(n, 6, [&](int i, int end) {
    HWY_DYNAMIC_DISPATCH(adam_range)(step, w + i, g + i, m + i, v + i, end - i);
  });
}

double sum_of_squares(const float* x, int n) {
  constexpr int block = 2048;  // short enough to sum in float
  std::vector<double> sums(n / block + 1);
  parallel_for(static_cast<int>(sums.size()), 2 * block, [&](int begin, int end) {
    for (int i = begin; i < end; ++i) {
      const int length = std::min(block, n - i * block);
      sums[i] = HWY_DYNAMIC_DISPATCH(squares_of_block)(x + i * block, length);
    }
  });
  return std::accumulate(sums.begin(), sums.end(), 0.0);
}

}  // namespace heed::detail
#endif
