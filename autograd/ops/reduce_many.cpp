// Reductions over several dimensions, as reductions over one.

#include <algorithm>
#include <vector>

#include "autograd/ops/rearrange.hpp"
#include "autograd/ops/reduce.hpp"

namespace heed::detail {

Merged merge_dimensions(const char* name, const Tensor& x, const Dimensions& dims, bool keep_dim) {
  const Shape& shape = operand(name, x).shape();
  if (dims.list.empty()) fail("{}: the list of dimensions of {} is empty", name, shape);
  std::vector<bool> reduced(shape.rank());
  for (int given : dims.list) {
    const int dim = shape.axis(given, name);
    if (reduced[dim]) fail("{}: dimension {} of {} is given twice", name, dim, shape);
    reduced[dim] = true;
  }
  Shape others, with_ones = shape;
  std::vector<int> order, last;
  int count = 1;
  for (int dim = 0; dim < shape.rank(); ++dim) {
    if (reduced[dim]) {
      last.push_back(dim);
      count *= shape[dim];
      with_ones = with_ones.with(dim, 1);
    } else {
      order.push_back(dim);
      others = others.inserted(-1, shape[dim]);
    }
  }
  order.insert(order.end(), last.begin(), last.end());
  const Tensor moved = std::ranges::is_sorted(order) ? x : permute(x, order);
  return {reshape(moved, others.inserted(-1, count)), keep_dim ? with_ones : others};
}

Tensor reduce_over(const char* name, Tensor (*reduce)(const Tensor&, int, bool), const Tensor& x,
                   const Dimensions& dims, bool keep_dim) {
  const Merged merged = merge_dimensions(name, x, dims, keep_dim);
  return reshape(reduce(merged.x, -1, false), merged.result);
}

}  // namespace heed::detail
