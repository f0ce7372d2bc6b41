#include "autograd/ops/create.hpp"

#include <algorithm>
#include <numeric>

#include "autograd/slices.hpp"

namespace heed {

namespace {

template <class T>
Tensor array_to_tensor(const Array<T>& x) {
  if (!x.defined()) detail::fail("to_tensor: the ids or mask are undefined");
  Tensor y = Tensor::uninitialized(x.shape());
  std::copy_n(x.data(), x.numel(), y.mutable_data());
  return y;
}

}  // namespace

Tensor full(const Shape& shape, float value) {
  Tensor x = Tensor::uninitialized(shape);
  detail::parallel_for(x.numel(), 1, [value, out = x.mutable_data()](int begin, int end) {
    std::fill(out + begin, out + end, value);
  });
  return x;
}

Tensor zeros(const Shape& shape) { return full(shape, 0); }
Tensor ones(const Shape& shape) { return full(shape, 1); }
Tensor scalar(float value) { return full({}, value); }

Tensor arange(int count) {
  Tensor x = Tensor::uninitialized({count});
  std::iota(x.mutable_data(), x.mutable_data() + count, 0);
  return x;
}

Tensor randn(const Shape& shape, Random& random) {
  Tensor x = Tensor::uninitialized(shape);
  std::generate_n(x.mutable_data(), x.numel(), [&] { return static_cast<float>(random.normal()); });
  return x;
}

Tensor rand(const Shape& shape, Random& random) {
  Tensor x = Tensor::uninitialized(shape);
  // 24 bits, because a double just below 1 would round up to it.
  std::generate_n(x.mutable_data(), x.numel(), [&] { return (random.bits() >> 40) * 0x1p-24F; });
  return x;
}

Tensor to_tensor(const Ids& ids) { return array_to_tensor(ids); }
Tensor to_tensor(const Mask& mask) { return array_to_tensor(mask); }

Tensor one_hot(const Ids& ids, int classes) {
  detail::check_indices(ids, classes, "one_hot");
  Tensor y = zeros(ids.shape().inserted(-1, classes));
  float* out = y.mutable_data();
  for (int i = 0; i < ids.numel(); ++i) out[i * classes + ids[i]] = 1;
  return y;
}

}  // namespace heed
