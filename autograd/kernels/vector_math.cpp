#include "autograd/kernels/vector_math.hpp"

#include <numbers>

#include "autograd/kernels/parallel.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "autograd/kernels/vector_math.cpp"
#include <hwy/foreach_target.h>

#include "autograd/kernels/simd.hpp"

HWY_BEFORE_NAMESPACE();
namespace heed::detail::HWY_NAMESPACE {

// The standard normal density φ(x).
HWY_INLINE Vector normal_density(Vector x) {
  constexpr float scale = std::numbers::inv_sqrtpi_v<float> / std::numbers::sqrt2_v<float>;
  return all(scale) * exp_of_negative(all(-0.5F) * x * x);
}

// Its integral Φ(x), to 7.5e-8 (Abramowitz and Stegun, 26.2.17).
HWY_INLINE Vector normal_integral(Vector x) {
  const Vector t = all(1) / hn::MulAdd(all(0.2316419F), hn::Abs(x), all(1));
  Vector series = all(1.330274429F);
  for (float coefficient : {-1.821255978F, 1.781477937F, -0.356563782F, 0.319381530F}) {
    series = hn::MulAdd(series, t, all(coefficient));
  }
  const Vector tail = normal_density(x) * series * t;
  return hn::IfThenElse(x < all(0), tail, all(1) - tail);
}

// The approximation Φ(x) ≈ (1 + tanh u) / 2 = σ(2u), where 2u = a x + b x³.
constexpr float gelu_a = 2 * std::numbers::sqrt2_v<float> * std::numbers::inv_sqrtpi_v<float>,
                gelu_b = 0.044715F * gelu_a;
HWY_INLINE Vector rough_integral(Vector x) {
  return sigmoid_of(x * (all(gelu_a) + all(gelu_b) * x * x));
}

void apply_to_range(Function function, const float* x, float* y, int n) {
  const auto each = [&](auto f) HWY_ATTR {
    for_each_vector(n, [&](auto at) HWY_ATTR { at.store(y, f(at.load(x))); });
  };
  switch (function) {
    case Function::exp:
      return each([](Vector v) HWY_ATTR { return exp_of(v); });
    case Function::tanh:
      return each([](Vector v) HWY_ATTR { return tanh_of(v); });
    case Function::sigmoid:
      return each([](Vector v) HWY_ATTR { return sigmoid_of(v); });
    case Function::gelu:
      return each([](Vector v) HWY_ATTR { return v * normal_integral(v); });
    case Function::gelu_slope:
      return each([](Vector v) HWY_ATTR { return normal_integral(v) + v * normal_density(v); });
    case Function::gelu_tanh:
      return each([](Vector v) HWY_ATTR { return v * rough_integral(v); });
    case Function::gelu_tanh_slope:
      return each([](Vector v) HWY_ATTR {
        const Vector s = rough_integral(v);
        return s + s * (all(1) - s) * v * all(gelu_a) +
               s * (all(1) - s) * v * v * v * all(3 * gelu_b);
      });
  }
}

void drop_out_range(std::uint64_t key, float probability, const float* x, float* y, int begin,
                    int end) {
  const hn::RebindToUnsigned<decltype(floats)> words;
  const hn::RebindToSigned<decltype(floats)> integers;
  const auto word = [&](std::uint64_t bits)
                        HWY_ATTR { return hn::Set(words, static_cast<std::uint32_t>(bits)); };
  const auto threshold = hn::Set(integers, static_cast<int>(probability * 0x1p24F));
  const Vector scale = all(1 / (1 - probability));
  const auto first = hn::Iota(words, 0) + word(key + begin);
  for_each_vector(end - begin, [&](auto at) HWY_ATTR {
    // MurmurHash3's finaliser on the index, with half of the key before it and half inside.
    auto h = first + word(at.index);
    h = hn::Xor(h, hn::ShiftRight<16>(h)) * word(0x85ebca6b);
    h = hn::Xor(hn::Xor(h, hn::ShiftRight<13>(h)), word(key >> 32)) * word(0xc2b2ae35);
    h = hn::Xor(h, hn::ShiftRight<16>(h));
    const auto dropped = hn::BitCast(integers, hn::ShiftRight<8>(h)) < threshold;
    const Vector factor = hn::IfThenZeroElse(hn::RebindMask(floats, dropped), scale);
    at.store(y + begin, at.load(x + begin) * factor);
  });
}

}  // namespace heed::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace heed::detail {

HWY_EXPORT(apply_to_range);
HWY_EXPORT(drop_out_range);

void apply(Function function, const float* x, float* y, int n) {
  parallel_for(n, 8, [&](int begin, int end) {
    HWY_DYNAMIC_DISPATCH(apply_to_range)(function, x + begin, y + begin, end - begin);
  });
}

void drop_out(std::uint64_t key, float probability, const float* x, float* y, int n) {
  parallel_for(n, 2, [&](int begin, int end) {
    HWY_DYNAMIC_DISPATCH(drop_out_range)(key, probability, x, y, begin, end);
  });
}

}  // namespace heed::detail
#endif
