#include "autograd/ops/compare.hpp"

#include <cmath>
#include <functional>

#include "autograd/broadcast.hpp"
#include "autograd/graph.hpp"
#include "autograd/ops/create.hpp"

namespace heed {

namespace {

template <class Function>
Mask compare(const Tensor& a, const Tensor& b, Function f, const char* name = "compare") {
  const Shape shape = detail::broadcast_shapes(detail::operand(name, a).shape(),
                                               detail::operand(name, b).shape(), name);
  std::vector<std::uint8_t> values(shape.numel());
  detail::zip_into(a, b, shape, values.data(), f);
  return {shape, std::move(values)};
}

}  // namespace

Mask operator<(const Tensor& a, const Tensor& b) { return compare(a, b, std::less()); }
Mask operator<=(const Tensor& a, const Tensor& b) { return compare(a, b, std::less_equal()); }
Mask operator>(const Tensor& a, const Tensor& b) { return compare(a, b, std::greater()); }
Mask operator>=(const Tensor& a, const Tensor& b) { return compare(a, b, std::greater_equal()); }
Mask operator==(const Tensor& a, const Tensor& b) { return compare(a, b, std::equal_to()); }
Mask operator!=(const Tensor& a, const Tensor& b) { return !(a == b); }

Mask operator<(const Tensor& a, float b) { return a < scalar(b); }
Mask operator<=(const Tensor& a, float b) { return a <= scalar(b); }
Mask operator>(const Tensor& a, float b) { return a > scalar(b); }
Mask operator>=(const Tensor& a, float b) { return a >= scalar(b); }
Mask operator==(const Tensor& a, float b) { return a == scalar(b); }
Mask operator!=(const Tensor& a, float b) { return a != scalar(b); }

Tensor where(const Mask& condition, const Tensor& a, const Tensor& b) {
  using detail::broadcast_shapes, detail::broadcast_strides, detail::Walk;
  if (!a.defined() || !b.defined()) detail::fail_undefined("where");
  if (!condition.defined()) return where(Mask::full({}, 1), a, b);
  const Shape shape =
      broadcast_shapes(condition.shape(), broadcast_shapes(a.shape(), b.shape(), "where"), "where");
  const Walk walk(shape,
                  {broadcast_strides(condition.shape(), shape), broadcast_strides(a.shape(), shape),
                   broadcast_strides(b.shape(), shape)});
  Tensor y = Tensor::uninitialized(shape);
  walk.in_parallel([&, pa = a.data(), pb = b.data(), out = y.mutable_data()](Walk::Run run) {
    for (int i = 0; i < run.length; ++i) {
      const auto at = [&](int operand) { return run.offset[operand] + i * walk.step(operand); };
      out[run.position + i] = condition[at(0)] != 0 ? pa[at(1)] : pb[at(2)];
    }
  });
  return detail::record_linear("where", y, {a, b}, [condition](const Tensor& dy, Gradients& dx) {
    if (dx[0].wanted()) dx[0] += where(condition, dy, 0);
    if (dx[1].wanted()) dx[1] += where(condition, 0, dy);
  });
}

Tensor where(const Mask& condition, const Tensor& a, float b) {
  return where(condition, a, scalar(b));
}
Tensor where(const Mask& condition, float a, const Tensor& b) {
  return where(condition, scalar(a), b);
}
Tensor where(const Mask& condition, float a, float b) {
  return where(condition, scalar(a), scalar(b));
}

// A NaN on either side is chosen.
Tensor maximum(const Tensor& a, const Tensor& b) {
  const auto first_wins = [](float u, float v) { return u >= v || std::isnan(u); };
  return where(compare(a, b, first_wins, "maximum"), a, b);
}

Tensor minimum(const Tensor& a, const Tensor& b) {
  const auto first_wins = [](float u, float v) { return u <= v || std::isnan(u); };
  return where(compare(a, b, first_wins, "minimum"), a, b);
}

Tensor maximum(const Tensor& a, float b) { return maximum(a, scalar(b)); }
Tensor minimum(const Tensor& a, float b) { return minimum(a, scalar(b)); }

}  // namespace heed
