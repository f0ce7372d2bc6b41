#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "autograd/shape.hpp"

namespace heed {

// Whole numbers with a shape and no gradient. Unlike a Tensor, a copy is a copy.
template <class T>
class Array {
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
  int checked(int index) const {
    if (index < 0 || index >= numel()) {
      detail::fail("element {} is outside shape {}", index, shape_);
    }
    return index;
  }

  Shape shape_;
  std::vector<T> values_;
  bool defined_ = false;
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
Mask causal_mask(int queries, int keys);

}  // namespace heed

template <class T>
struct fmt::formatter<heed::Array<T>> : heed::detail::ToStringFormatter {};
