#include "autograd/shape.hpp"

#include <algorithm>
#include <cstdint>
#include <limits>

namespace heed {

using detail::fail;

Shape::Shape(std::initializer_list<int> sizes) : rank_(static_cast<int>(sizes.size())) {
  if (rank_ > max_rank) fail("a shape has at most {} dimensions, got {}", max_rank, rank_);
  std::copy(sizes.begin(), sizes.end(), sizes_.begin());
}

int Shape::numel() const {
  std::int64_t nonzero = 1;  // limited too, so that no product of some sizes can overflow
  bool empty = false;
  for (int size : *this) {
    if (size < 0) fail("shape {} has a negative size", *this);
    empty |= size == 0;
    nonzero *= std::max(size, 1);
    if (nonzero > std::numeric_limits<int>::max()) {
      fail("shape {} is too large: a tensor holds fewer than 2^31 elements", *this);
    }
  }
  return empty ? 0 : static_cast<int>(nonzero);
}

Shape Shape::with(int dim, int size) const {
  Shape result = *this;
  result.sizes_[axis(dim, "Shape::with")] = size;
  return result;
}

Shape Shape::without(int dim) const {
  const int removed = axis(dim, "Shape::without");
  Shape result;
  for (int i = 0; i < rank_; ++i) {
    if (i != removed) result.sizes_[result.rank_++] = sizes_[i];
  }
  return result;
}

Shape Shape::inserted(int dim, int size) const {
  if (rank_ == max_rank) fail("cannot add a dimension to {}: the limit is {}", *this, max_rank);
  if (dim < -rank_ - 1 || dim > rank_) fail("cannot add dimension {} to {}", dim, *this);
  const int added = dim < 0 ? dim + rank_ + 1 : dim;
  Shape result;
  result.rank_ = rank_ + 1;
  for (int i = 0, from = 0; i <= rank_; ++i) result.sizes_[i] = i == added ? size : sizes_[from++];
  return result;
}

void Shape::no_such_dimension(int dim, const char* operation) const {
  fail("{}: shape {} has no dimension {}", operation, *this, dim);
}

std::string to_string(const Shape& shape) {
  std::string sizes;
  for (int size : shape) sizes += (sizes.empty() ? "" : ", ") + std::to_string(size);
  return "[" + sizes + "]";
}

namespace detail {

Around around(const Shape& shape, int dim, const char* operation) {
  dim = shape.axis(dim, operation);
  Around result{.size = shape[dim]};
  for (int i = 0; i < dim; ++i) result.outer *= shape[i];
  for (int i = dim + 1; i < shape.rank(); ++i) result.inner *= shape[i];
  return result;
}

Shape resolve_reshape(const Shape& from, const Shape& wanted) {
  const auto negative = [](int size) { return size < 0; };
  Shape result = wanted;
  if (const int* unknown = std::find(wanted.begin(), wanted.end(), -1);
      unknown != wanted.end() && std::count_if(wanted.begin(), wanted.end(), negative) == 1) {
    const int dim = static_cast<int>(unknown - wanted.begin());
    if (const int rest = wanted.without(dim).numel()) {
      result = wanted.with(dim, from.numel() / rest);
    }
  }
  if (std::any_of(result.begin(), result.end(), negative) || result.numel() != from.numel()) {
    fail("reshape: cannot turn {} into {}", from, wanted);
  }
  return result;
}

}  // namespace detail
int detail::offset_of(const Shape& index, const Shape& shape) {
  if (index.rank() != shape.rank()) fail("at: index {} does not fit shape {}", index, shape);
  int offset = 0;
  for (int dim = 0; dim < shape.rank(); ++dim) {
    const int i = index[dim] < 0 ? index[dim] + shape[dim] : index[dim];
    if (i < 0 || i >= shape[dim]) fail("at: index {} is outside shape {}", index, shape);
    offset = offset * shape[dim] + i;
  }
  return offset;
}

}  // namespace heed
