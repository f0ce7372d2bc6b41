#include "autograd/broadcast.hpp"

#include <algorithm>

namespace heed::detail {

bool broadcasts_to(const Shape& from, const Shape& to) {
  if (from.rank() > to.rank()) return false;
  for (int dim = -from.rank(); dim < 0; ++dim) {
    if (from[dim] != 1 && from[dim] != to[dim]) return false;
  }
  return true;
}

Shape broadcast_shapes(const Shape& a, const Shape& b, const char* operation) {
  if (a == b) return a;
  const Shape& shorter = a.rank() < b.rank() ? a : b;
  Shape result = a.rank() < b.rank() ? b : a;
  for (int dim = -shorter.rank(); dim < 0; ++dim) {
    if (result[dim] == 1) result = result.with(dim, shorter[dim]);
  }
  if (!broadcasts_to(shorter, result)) {
    fail("{}: shapes {} and {} do not broadcast", operation, a, b);
  }
  return result;
}

Strides broadcast_strides(const Shape& operand, const Shape& result) {
  Strides strides{};
  for (int dim = -1, stride = 1; dim >= -operand.rank(); stride *= operand[dim--]) {
    strides[result.rank() + dim] = operand[dim] == 1 ? 0 : stride;
  }
  return strides;
}

Walk::Walk(const Shape& result, std::initializer_list<Strides> operands) : count_(result.numel()) {
  const Strides* operand = operands.begin();
  const int count = static_cast<int>(operands.size());
  for (int dim = result.rank() - 1; dim >= 0; --dim) {
    if (result[dim] == 1) continue;
    bool continues = rank_ > 0;  // the previous dimension, for every operand
    for (int k = 0; k < count && continues; ++k) {
      continues = operand[k][dim] == strides_[k][rank_ - 1] * sizes_[rank_ - 1];
    }
    if (continues) {
      sizes_[rank_ - 1] *= result[dim];
    } else {
      for (int k = 0; k < count; ++k) strides_[k][rank_] = operand[k][dim];
      sizes_[rank_++] = result[dim];
    }
  }
  if (rank_ == 0) sizes_[rank_++] = 1;
}

Walk::Run Walk::run_at(int position, int end) const {
  Run run{position, std::min(sizes_[0] - position % sizes_[0], end - position), {}};
  for (int dim = 0; dim < rank_; position /= sizes_[dim++]) {
    for (int k = 0; k < 3; ++k) run.offset[k] += position % sizes_[dim] * strides_[k][dim];
  }
  return run;
}

}  // namespace heed::detail
