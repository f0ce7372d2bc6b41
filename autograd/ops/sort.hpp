#pragma once

#include "autograd/array.hpp"
#include "autograd/tensor.hpp"

namespace heed {

struct SortOptions {
  bool descending = false;
};

// Both have x's shape, and values = gather(x, dim, indices).
struct Sorted {
  Tensor values;
  Ids indices;
};

// A stable sort along `dim`: equal elements keep their order. NaN is larger than every number.
Sorted sort(const Tensor& x, int dim = -1, const SortOptions& options = {});

}  // namespace heed
