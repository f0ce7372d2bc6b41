#include "autograd/ops/layout.hpp"

#include <algorithm>
#include <cstdint>
#include <limits>
#include <vector>

#include "autograd/ops.hpp"

namespace heed {

namespace {

Tensor pad_dimension(const Tensor& x, int dim, int before, int after, float value) {
  const int cut_before = -std::min(before, 0), cut_after = -std::min(after, 0);
  Tensor kept = before < 0 || after < 0
                    ? narrow(x, dim, cut_before, x.size(dim) - cut_before - cut_after)
                    : x;
  if (before <= 0 && after <= 0) return kept;
  const auto border = [&](int size) { return full(x.shape().with(dim, std::max(size, 0)), value); };
  return concat({border(before), kept, border(after)}, dim);
}

// Keeps each element for which keep(column - row) is true.
template <class Keep>
Tensor triangle(const char* name, const Tensor& x, Keep keep) {
  if (detail::operand(name, x).rank() < 2) {
    detail::fail("{}: expected matrices [..., rows, columns], got {}", name, x.shape());
  }
  const int rows = x.size(-2), columns = x.size(-1);
  Mask kept = Mask::full({rows, columns}, 0);
  for (int i = 0; i < rows; ++i) {
    for (int j = 0; j < columns; ++j) kept[i * columns + j] = keep(j - i);
  }
  return where(kept, x, 0);
}

}  // namespace

Tensor flatten(const Tensor& x, int first, int last) {
  Shape shape = detail::operand("flatten", x).rank() == 0 ? Shape{1} : x.shape();
  const int from = shape.axis(first, "flatten"), to = shape.axis(last, "flatten");
  if (from > to) {
    detail::fail("flatten: dimension {} of {} comes after dimension {}", first, x.shape(), last);
  }
  for (int dim = to; dim > from; --dim) {
    shape = shape.with(dim - 1, shape[dim - 1] * shape[dim]).without(dim);
  }
  return reshape(x, shape);
}

Tensor pad(const Tensor& x, const std::vector<int>& amounts, float value) {
  const int count = static_cast<int>(amounts.size() / 2);
  if (detail::operand("pad", x).rank() < count || amounts.size() % 2 != 0) {
    detail::fail("pad: expected two amounts for each of the last dimensions of {}, got {} in all",
                 x.shape(), amounts.size());
  }
  // The whole result is checked before any of it is made.
  Shape shape = x.shape();
  for (int i = 0; i < count; ++i) {
    const int dim = x.rank() - 1 - i, before = amounts[2 * i], after = amounts[2 * i + 1];
    const std::int64_t size = shape[dim], padded = size + before + after;
    if (size + std::min(before, 0) + std::min(after, 0) < 0 ||
        padded > std::numeric_limits<int>::max()) {
      detail::fail("pad: cannot pad dimension {} of {} by {} and {}", dim, x.shape(), before,
                   after);
    }
    shape = shape.with(dim, static_cast<int>(padded));
  }
  shape.numel();

  Tensor y = x;
  for (int i = 0; i < count; ++i) {
    y = pad_dimension(y, -1 - i, amounts[2 * i], amounts[2 * i + 1], value);
  }
  return y;
}

Tensor flip(const Tensor& x, int dim) {
  const int size = detail::operand("flip", x).size(x.shape().axis(dim, "flip"));
  Ids reversed = Ids::full({size}, 0);
  for (int i = 0; i < size; ++i) reversed[i] = size - 1 - i;
  return index_select(x, dim, reversed);
}

Tensor flip(const Tensor& x, const detail::Dimensions& dims) {
  Tensor y = detail::operand("flip", x);
  std::vector<bool> flipped(x.rank());
  for (int given : dims.list) {
    const int dim = x.shape().axis(given, "flip");
    if (flipped[dim]) detail::fail("flip: dimension {} of {} is given twice", dim, x.shape());
    flipped[dim] = true;
    y = flip(y, dim);
  }
  return y;
}

Tensor tril(const Tensor& x, int diagonal) {
  return triangle("tril", x, [=](int offset) { return offset <= diagonal; });
}

Tensor triu(const Tensor& x, int diagonal) {
  return triangle("triu", x, [=](int offset) { return offset >= diagonal; });
}

}  // namespace heed
