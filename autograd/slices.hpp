#pragma once

#include <algorithm>

#include "autograd/array.hpp"
#include "autograd/kernels/parallel.hpp"

namespace heed::detail {

// Slicing that tensors and arrays share.

// `start` counted from the front, or an error if `length` entries from there do not fit.
inline int slice_start(const Shape& shape, int dim, int start, int length, const char* operation) {
  const int size = shape[shape.axis(dim, operation)], first = start < 0 ? start + size : start;
  if (first < 0 || length < 0 || length > size - first) {
    fail("{}: cannot take {} from position {} of dimension {} of {}", operation, length, start, dim,
         shape);
  }
  return first;
}

inline void check_indices(const Ids& indices, int size, const char* operation) {
  if (!indices.defined()) fail("{}: the ids are undefined", operation);
  for (int index : indices.values()) {
    if (index < 0 || index >= size) {
      fail("{}: id {} is out of range for size {}", operation, index, size);
    }
  }
}

// Copies `rows` runs of `length` elements, whose starts are the given strides apart.
template <class T>
void copy_rows(const T* from, int from_stride, T* to, int to_stride, int rows, int length) {
  parallel_for(rows, length, [=](int begin, int end) {
    for (int i = begin; i < end; ++i) {
      std::copy_n(from + i * from_stride, length, to + i * to_stride);
    }
  });
}

// y[o, j, :] = x[o, indices[j], :], where x is [outer, size, inner].
template <class T>
void copy_selected(const T* x, const Around& a, const Ids& indices, T* y) {
  const int count = indices.numel();
  parallel_for(a.outer * count, a.inner + 16, [&](int begin, int end) {
    for (int i = begin; i < end; ++i) {
      std::copy_n(x + (i / count * a.size + indices[i % count]) * a.inner, a.inner,
                  y + i * a.inner);
    }
  });
}

}  // namespace heed::detail
