#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <ostream>
#include <string>
#include <vector>

#include "autograd/gradient_check.hpp"
#include "autograd/kernels/targets.hpp"
#include "autograd/modes.hpp"
#include "autograd/ops.hpp"
#include "autograd/runtime.hpp"
#include "tests/support/catch.hpp"

namespace heed::testing {

// The result of a comparison. A failed CHECK prints the difference.
struct Agreement {
  std::string difference;

  explicit operator bool() const { return difference.empty(); }
  friend std::ostream& operator<<(std::ostream& out, const Agreement& agreement) {
    return out << (agreement ? "equal" : agreement.difference);
  }
};

// The same shape, and values within `tolerance` times the largest expected one (at least 1).
// NaN and the infinities agree only with themselves.
inline Agreement agree(const Tensor& actual, const Tensor& expected, float tolerance = 1e-5F) {
  if (!actual.defined() || !expected.defined()) return {"a tensor is undefined"};
  if (actual.shape() != expected.shape()) {
    return {fmt::format("shape {}, expected {}", actual.shape(), expected.shape())};
  }
  const float* a = actual.data();
  const float* e = expected.data();
  const int count = expected.numel();
  float scale = 1;
  for (int i = 0; i < count; ++i) {
    if (std::isfinite(e[i])) scale = std::max(scale, std::abs(e[i]));
  }
  for (int i = 0; i < count; ++i) {
    if (a[i] == e[i] || std::abs(a[i] - e[i]) <= tolerance * scale) continue;
    if (std::isnan(a[i]) && std::isnan(e[i])) continue;
    return {fmt::format("element {} of {} is {}, expected {}", i, actual.shape(), a[i], e[i])};
  }
  return {};
}

inline Agreement agree(const std::vector<Tensor>& actual, const std::vector<Tensor>& expected,
                       float tolerance = 1e-5F) {
  if (actual.size() != expected.size() || actual.empty()) {
    return {fmt::format("{} tensors, expected {}", actual.size(), expected.size())};
  }
  for (std::size_t i = 0; i < actual.size(); ++i) {
    const Agreement one = agree(actual[i], expected[i], tolerance);
    if (!one) return {fmt::format("tensor {}: {}", i, one.difference)};
  }
  return {};
}

inline bool all_finite(const Tensor& x) {
  return std::all_of(x.data(), x.data() + x.numel(), [](float v) { return std::isfinite(v); });
}

inline Tensor vector_of(const std::vector<float>& values) { return Tensor(values); }

// Trainable, and standard normal.
inline Tensor variable(const Shape& shape, Random& random = default_random()) {
  return trainable(randn(shape, random));
}

// Sizes from 1 to 4.
inline Shape random_shape(int rank, Random& random) {
  Shape shape;
  for (int i = 0; i < rank; ++i) shape = shape.inserted(0, 1 + random.below(4));
  return shape;
}

// A shape that broadcasts to `shape`: some leading dimensions are gone and some sizes are 1.
inline Shape random_broadcast_source(Shape shape, Random& random) {
  while (shape.rank() > 0 && random.below(4) == 0) shape = shape.without(0);
  for (int i = 0; i < shape.rank(); ++i) {
    if (random.below(3) == 0) shape = shape.with(i, 1);
  }
  return shape;
}

// About a third is hidden.
inline Mask random_mask(const Shape& shape, Random& random = default_random()) {
  Mask mask = Mask::full(shape, 1);
  for (int i = 0; i < mask.numel(); ++i) mask[i] = random.below(3) != 0;
  return mask;
}

inline Ids random_ids(const Shape& shape, int bound, Random& random = default_random()) {
  Ids ids = Ids::full(shape, 0);
  for (int i = 0; i < ids.numel(); ++i) ids[i] = random.below(bound);
  return ids;
}

// Every element of `parts` in one vector.
inline Tensor joined(const std::vector<Tensor>& parts) {
  std::vector<Tensor> flat;
  for (const Tensor& part : parts) {
    if (part.defined()) flat.push_back(reshape(part, {part.numel()}));
  }
  return concat(flat, 0);
}

inline std::vector<Tensor> along_with(std::vector<Tensor> list, const std::vector<Tensor>& more) {
  list.insert(list.end(), more.begin(), more.end());
  return list;
}

// The function's result, then each input's gradient (zeros if it got none) for a fixed, random
// gradient of that result.
inline std::vector<Tensor> result_and_gradients(const std::function<Tensor()>& function,
                                                const std::vector<Tensor>& inputs) {
  for (const Tensor& input : inputs) input.zero_grad();
  const Tensor result = function();
  std::vector<Tensor> all{result.clone()};
  Random random(99);
  result.backward(randn(result.shape(), random));
  for (const Tensor& input : inputs) {
    all.push_back(input.grad().defined() ? input.grad().clone() : zeros(input.shape()));
    input.zero_grad();
  }
  return all;
}

class Threads {
 public:
  explicit Threads(int count) { set_thread_count(count); }
  ~Threads() { set_thread_count(0); }
  Threads(const Threads&) = delete;
  Threads& operator=(const Threads&) = delete;
};

// Runs `body` with each set of vector instructions that the CPU has.
inline void on_every_target(const std::function<void()>& body) {
  detail::for_each_vector_target([&](const std::string& target) {
    CAPTURE(target);
    body();
  });
}

inline void on_several_threads(const std::function<void()>& body) {
  for (int threads : {1, 2, 3, 16}) {
    CAPTURE(threads);
    const Threads scope(threads);
    body();
  }
}

}  // namespace heed::testing

template <>
struct Catch::StringMaker<heed::GradientCheck> {
  static std::string convert(const heed::GradientCheck& check) { return to_string(check); }
};
template <>
struct Catch::StringMaker<heed::Shape> {
  static std::string convert(const heed::Shape& shape) { return to_string(shape); }
};
