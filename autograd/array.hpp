#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "autograd/fallback.hpp"
#include "autograd/shape.hpp"

namespace heed {

namespace detail {

struct MaskRows;

template <class T, std::size_t Rows, std::size_t Columns>
std::vector<T> flattened(const T (&rows)[Rows][Columns]) {
  std::vector<T> values;
  values.reserve(Rows * Columns);
  for (const auto& row : rows) {
    for (const T value : row) values.push_back(value);
  }
  return values;
}

}  // namespace detail

// Whole numbers with a shape and no gradient. Unlike a Tensor, a copy is a copy.
template <class T>
class Array : detail::operators::Lookup {
 public:
  Array() = default;
  // One dimension: Ids({4, 7, 7}).
  explicit Array(std::vector<T> values)
      : shape_{static_cast<int>(values.size())}, values_(std::move(values)), defined_(true) {}
  // Row by row: Ids({2, 2}, {4, 7, 7, 0}).
  Array(const Shape& shape, std::vector<T> values)
      : shape_(shape), values_(std::move(values)), defined_(true) {
    if (numel() != shape.numel()) detail::fail("{} values do not fill shape {}", numel(), shape);
  }
  // A matrix: Ids({{4, 7}, {7, 0}}).
  template <std::size_t Rows, std::size_t Columns>
  explicit Array(const T (&rows)[Rows][Columns])
      : Array(Shape{int{Rows}, int{Columns}}, detail::flattened(rows)) {}
  static Array full(const Shape& shape, T value) {
    return {shape, std::vector<T>(shape.numel(), value)};
  }

  bool defined() const { return defined_; }
  const Shape& shape() const { return shape_; }
  int rank() const { return shape_.rank(); }
  int size(int dim) const { return shape_[dim]; }
  int numel() const { return static_cast<int>(values_.size()); }

  // Elements are numbered row by row.
  const std::vector<T>& values() const { return values_; }
  const T* data() const { return values_.data(); }
  T operator[](int index) const { return values_[checked(index)]; }
  T& operator[](int index) { return values_[checked(index)]; }
  T at(std::initializer_list<int> index) const { return (*this)[detail::offset_of(index, shape_)]; }

 private:
  friend struct detail::MaskRows;

  int checked(int index) const {
    if (index < 0 || index >= numel()) {
      detail::fail("element {} is outside shape {}", index, shape_);
    }
    return index;
  }

  Shape shape_;
  std::vector<T> values_;
  bool defined_ = false;
  std::uint8_t rows_ = 0;  // see detail::MaskRows
};

// Token ids, class labels and positions.
using Ids = Array<int>;

// True marks a real token, which may be attended to. An undefined Mask{} hides nothing.
using Mask = Array<std::uint8_t>;

// These do what their namesakes for tensors do.
template <class T>
Array<T> reshape(const Array<T>& x, const Shape& shape);
template <class T>
Array<T> unsqueeze(const Array<T>& x, int dim);
template <class T>
Array<T> squeeze(const Array<T>& x, int dim);
template <class T>
Array<T> narrow(const Array<T>& x, int dim, int start, int length);
template <class T>
Array<T> select(const Array<T>& x, int dim, int index);
template <class T>
Array<T> index_select(const Array<T>& x, int dim, const Ids& indices);
template <class T>
Array<T> expand(const Array<T>& x, const Shape& shape);
template <class T>
std::string to_string(const Array<T>& x);

Ids concat(const std::vector<Ids>& parts, int dim);
Ids stack_along(const std::vector<Ids>& parts, int dim);
Ids where(const Mask& condition, const Ids& a, const Ids& b);  // a and b have one shape

// Element by element, with broadcasting.
Mask operator==(const Ids& a, const Ids& b);
Mask operator!=(const Ids& a, const Ids& b);
Mask operator==(const Ids& ids, int id);
Mask operator!=(const Ids& ids, int id);
Mask operator!(const Mask& mask);
Mask operator&(const Mask& a, const Mask& b);
Mask operator|(const Mask& a, const Mask& b);

int count_true(const Mask& mask);

// [lengths.size(), time]: row b is true for its first lengths[b] steps.
Mask length_mask(const std::vector<int>& lengths, int time);
// [queries, keys]: each query sees its own position and earlier ones. The queries are the last of
// the keys' positions, as they are when earlier keys come from a cache.
// Attention layers apply it to every sequence of a batch. They do the same with a mask made from it
// by !, &, | or narrow(), and read any other two-dimensional mask as [batch, time].
Mask causal_mask(int queries, int keys);

namespace detail {

// A [queries, keys] mask and a [batch, time] mask can have the same shape, so a two-dimensional
// mask remembers what its rows stand for, when the function that made it knows. The marks are bits:
// a mask that was combined from both kinds has both.
struct MaskRows {
  static constexpr int queries = 1, sequences = 2;

  template <class T>
  static int of(const Array<T>& x) {
    return x.rows_;
  }
  template <class T>
  static Array<T> marked(Array<T> x, int rows) {
    x.rows_ = static_cast<std::uint8_t>(x.rank() == 2 ? rows : 0);
    return x;
  }
};

}  // namespace detail

}  // namespace heed

template <class T>
struct fmt::formatter<heed::Array<T>> : heed::detail::ToStringFormatter {};
