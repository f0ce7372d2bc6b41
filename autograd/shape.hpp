#pragma once

#include <array>
#include <initializer_list>
#include <string>

#include "autograd/error.hpp"

namespace heed {

// The size of each dimension, outermost first. A scalar has none.
// Wherever heed takes a dimension, -1 is the last, -2 the one before it, and so on.
class Shape {
 public:
  static constexpr int max_rank = 7;

  Shape() = default;
  Shape(std::initializer_list<int> sizes);

  int rank() const { return rank_; }
  int operator[](int dim) const { return sizes_[axis(dim, "size")]; }
  // The number of elements. Negative sizes, and 2^31 elements or more, are errors.
  int numel() const;

  Shape with(int dim, int size) const;      // [2, 3].with(-1, 5) is [2, 5]
  Shape without(int dim) const;             // [2, 3].without(0) is [3]
  Shape inserted(int dim, int size) const;  // [2, 3].inserted(-1, 5) is [2, 3, 5]

  // `dim` counted from the front, or an error in the name of `operation`.
  int axis(int dim, const char* operation) const {
    if (dim < -rank_ || dim >= rank_) no_such_dimension(dim, operation);
    return dim < 0 ? dim + rank_ : dim;
  }

  const int* begin() const { return sizes_.data(); }
  const int* end() const { return sizes_.data() + rank_; }
  // Every operation compares shapes, and the default comparison would call memcmp.
  bool operator==(const Shape& other) const {
    int differences = rank_ ^ other.rank_;
    for (int i = 0; i < max_rank; ++i) differences |= sizes_[i] ^ other.sizes_[i];
    return differences == 0;
  }

 private:
  [[noreturn]] void no_such_dimension(int dim, const char* operation) const;

  std::array<int, max_rank> sizes_{};  // zero past the rank
  int rank_ = 0;
};

std::string to_string(const Shape& shape);

namespace detail {

// Any shape is [outer, size, inner] as seen from one of its dimensions.
struct Around {
  int outer = 1, size = 1, inner = 1;
};
Around around(const Shape& shape, int dim, const char* operation);

// Where an element lies, counting row by row. A negative index counts from the end.
int offset_of(const Shape& index, const Shape& shape);

// `wanted` with its -1, if it has one, worked out so that it holds as many elements as `from`.
Shape resolve_reshape(const Shape& from, const Shape& wanted);

}  // namespace detail
}  // namespace heed

template <>
struct fmt::formatter<heed::Shape> : heed::detail::ToStringFormatter {};
