#pragma once

#include <concepts>
#include <initializer_list>
#include <utility>
#include <vector>

#include "autograd/array.hpp"
#include "autograd/tensor.hpp"

namespace heed {

// Over all elements, to a scalar.
Tensor sum(const Tensor& x);
Tensor mean(const Tensor& x);
Tensor max(const Tensor& x);
Tensor min(const Tensor& x);

// Along one dimension, which is removed or, with `keep_dim`, left with size 1.
// Of equal extremes the first is taken and gets the gradient. A NaN beats every number.
Tensor sum(const Tensor& x, int dim, bool keep_dim = false);
Tensor mean(const Tensor& x, int dim, bool keep_dim = false);
Tensor max(const Tensor& x, int dim, bool keep_dim = false);
Tensor min(const Tensor& x, int dim, bool keep_dim = false);
Ids argmax(const Tensor& x, int dim = -1);

// log Σ exp(x), without overflow. Its gradient is softmax(x), which is 0 for a row of only -inf.
Tensor logsumexp(const Tensor& x, int dim, bool keep_dim = false);

// max(x, 0.5F) would take the number for a dimension: maximum() and minimum() compare.
template <std::floating_point Number>
Tensor max(const Tensor& x, Number) = delete;
template <std::floating_point Number>
Tensor min(const Tensor& x, Number) = delete;

struct TopK {
  Tensor values;  // [..., k], largest first
  Ids indices;    // [..., k]
};
// The k largest along the last dimension.
TopK top_k(const Tensor& x, int k);

namespace detail {
// Undoes broadcasting: sums x over the dimensions that `shape` lacks or has with size 1.
Tensor sum_to(const Tensor& x, const Shape& shape);
// sum_to(x, kept) as an operation of the graph, returned with shape `result`.
Tensor sum_down(const Tensor& x, const Shape& kept, const Shape& result);

// The overloads below are templates, and take their arguments by these conversions. So they are
// the worst match for any call: sum(x, {0}) is still sum(x, 0), and a program that has such an
// overload of its own still calls that one.
template <class T>
struct Converted {
  Converted(T given) : value(given) {}
  T value;
};
struct Dimensions {
  Dimensions(std::initializer_list<int> given) : list(given) {}
  Dimensions(std::vector<int> given) : list(std::move(given)) {}
  std::vector<int> list;
};

// x with `dims` made into one last dimension, and the shape of a reduction over them.
struct Merged {
  Tensor x;
  Shape result;
};
Merged merge_dimensions(const char* name, const Tensor& x, const Dimensions& dims, bool keep_dim);
Tensor reduce_over(const char* name, Tensor (*reduce)(const Tensor&, int, bool), const Tensor& x,
                   const Dimensions& dims, bool keep_dim);
TopK top_k_along(const Tensor& x, int k, int dim);
}  // namespace detail

// Over several dimensions, given in braces or as a vector: mean(x, {2, 3}).
template <class = void>
Tensor sum(const Tensor& x, const detail::Dimensions& dims,
           detail::Converted<bool> keep_dim = false) {
  return detail::reduce_over("sum", heed::sum, x, dims, keep_dim.value);
}
template <class = void>
Tensor mean(const Tensor& x, const detail::Dimensions& dims,
            detail::Converted<bool> keep_dim = false) {
  return detail::reduce_over("mean", heed::mean, x, dims, keep_dim.value);
}
template <class = void>
Tensor max(const Tensor& x, const detail::Dimensions& dims,
           detail::Converted<bool> keep_dim = false) {
  return detail::reduce_over("max", heed::max, x, dims, keep_dim.value);
}
template <class = void>
Tensor min(const Tensor& x, const detail::Dimensions& dims,
           detail::Converted<bool> keep_dim = false) {
  return detail::reduce_over("min", heed::min, x, dims, keep_dim.value);
}
template <class = void>
Tensor logsumexp(const Tensor& x, const detail::Dimensions& dims,
                 detail::Converted<bool> keep_dim = false) {
  return detail::reduce_over("logsumexp", heed::logsumexp, x, dims, keep_dim.value);
}

// The k largest along `dim`, which has size k in the result.
template <class = void>
TopK top_k(const Tensor& x, detail::Converted<int> k, detail::Converted<int> dim) {
  return detail::top_k_along(x, k.value, dim.value);
}

}  // namespace heed
