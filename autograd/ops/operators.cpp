#include "autograd/ops/operators.hpp"

#include <cstdint>
#include <functional>
#include <ostream>

#include "autograd/broadcast.hpp"
#include "autograd/modes.hpp"
#include "autograd/node.hpp"
#include "autograd/ops/arithmetic.hpp"
#include "autograd/ops/compare.hpp"
#include "autograd/ops/create.hpp"

namespace heed::detail::operators {

namespace {

const Tensor& assign(const char* name, Updated x, const Tensor& result) {
  const auto& node = Internals::origin(x.tensor).node;
  if (node && node->is_leaf() && !grad_enabled() && result.shape() == x.tensor.shape()) {
    x.tensor.copy_from(result);
  } else if (x.variable != nullptr) {
    *x.variable = result;
  } else {
    fail(
        "{}: a const tensor can change only if it is a parameter, in a NoGrad scope, and keeps its "
        "shape; this one is {} and the result is {}",
        name, x.tensor.shape(), result.shape());
  }
  return x.tensor;
}

// f(a, b) for each pair, in 64 bits.
template <class T, class Function>
Array<T> combine_ids(const char* name, const Ids& a, const Ids& b, Function f) {
  if (!a.defined() || !b.defined()) fail("{}: the ids are undefined", name);
  const Shape shape = broadcast_shapes(a.shape(), b.shape(), name);
  std::vector<T> values(shape.numel());
  zip_into(a, b, shape, values.data(), [=](std::int64_t u, std::int64_t v) {
    const std::int64_t result = f(u, v);
    if (!std::in_range<T>(result)) fail("{} {} {} is too large for an id", u, name, v);
    return static_cast<T>(result);
  });
  return {shape, std::move(values)};
}

// Like ids == id, a comparison of ids [B, T] with one number is a padding mask.
template <class Function>
Mask compare_ids(const char* name, const Ids& a, const Ids& b, Function f) {
  const bool with_number = a.rank() == 0 || b.rank() == 0;
  return MaskRows::marked(combine_ids<std::uint8_t>(name, a, b, f),
                          with_number ? MaskRows::sequences : 0);
}

}  // namespace

const Tensor& operator+=(Updated x, Given<Tensor> y) { return assign("+=", x, x.tensor + y.value); }
const Tensor& operator-=(Updated x, Given<Tensor> y) { return assign("-=", x, x.tensor - y.value); }
const Tensor& operator*=(Updated x, Given<Tensor> y) { return assign("*=", x, x.tensor * y.value); }
const Tensor& operator/=(Updated x, Given<Tensor> y) { return assign("/=", x, x.tensor / y.value); }
const Tensor& operator+=(Updated x, Given<float> y) { return assign("+=", x, x.tensor + y.value); }
const Tensor& operator-=(Updated x, Given<float> y) { return assign("-=", x, x.tensor - y.value); }
const Tensor& operator*=(Updated x, Given<float> y) { return assign("*=", x, x.tensor * y.value); }
const Tensor& operator/=(Updated x, Given<float> y) { return assign("/=", x, x.tensor / y.value); }
const Tensor& operator*=(Updated x, Given<Mask> keep) {
  return assign("*=", x, x.tensor * keep.value);
}

Tensor operator*(Given<Tensor> x, Given<Mask> keep) {
  return keep.value.defined() ? x.value * to_tensor(keep.value) : x.value * 1;
}
Tensor operator*(Given<Mask> keep, Given<Tensor> x) { return x.value * keep.value; }
Mask operator~(Given<Mask> mask) { return !mask.value; }
Mask operator^(Given<Mask> a, Given<Mask> b) { return (a.value | b.value) & !(a.value & b.value); }
Mask& operator&=(Assigned<Mask> a, Given<Mask> b) { return a.value = a.value & b.value; }
Mask& operator|=(Assigned<Mask> a, Given<Mask> b) { return a.value = a.value | b.value; }

Mask operator<(Given<float> a, Given<Tensor> b) { return b.value > a.value; }
Mask operator<=(Given<float> a, Given<Tensor> b) { return b.value >= a.value; }
Mask operator>(Given<float> a, Given<Tensor> b) { return b.value < a.value; }
Mask operator>=(Given<float> a, Given<Tensor> b) { return b.value <= a.value; }

Ids operator+(const Integers& a, const Integers& b) {
  return combine_ids<int>("+", a.ids, b.ids, std::plus());
}
Ids operator-(const Integers& a, const Integers& b) {
  return combine_ids<int>("-", a.ids, b.ids, std::minus());
}
Ids operator*(const Integers& a, const Integers& b) {
  return combine_ids<int>("*", a.ids, b.ids, std::multiplies());
}
Ids operator%(const Integers& a, const Integers& b) {
  return combine_ids<int>("%", a.ids, b.ids, [](std::int64_t u, std::int64_t v) {
    if (v == 0) fail("%: the divisor is 0");
    return (u % v + v) % v;
  });
}
Ids& operator+=(Assigned<Ids> a, const Integers& b) { return a.value = a.value + b; }
Ids& operator-=(Assigned<Ids> a, const Integers& b) { return a.value = a.value - b; }
Ids& operator*=(Assigned<Ids> a, const Integers& b) { return a.value = a.value * b; }

Mask operator<(const Integers& a, const Integers& b) {
  return compare_ids("<", a.ids, b.ids, std::less());
}
Mask operator<=(const Integers& a, const Integers& b) {
  return compare_ids("<=", a.ids, b.ids, std::less_equal());
}
Mask operator>(const Integers& a, const Integers& b) {
  return compare_ids(">", a.ids, b.ids, std::greater());
}
Mask operator>=(const Integers& a, const Integers& b) {
  return compare_ids(">=", a.ids, b.ids, std::greater_equal());
}

}  // namespace heed::detail::operators

namespace heed {

std::ostream& operator<<(std::ostream& out, const detail::Printed& value) {
  return out << value.text;
}

}  // namespace heed
