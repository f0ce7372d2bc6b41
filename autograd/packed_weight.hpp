#pragma once

#include <memory>

#include "autograd/kernels/gemm.hpp"
#include "autograd/tensor.hpp"

namespace heed::detail {

// `b`, a view of `weight`'s values, packed for multiply(). The packed form stays with the storage
// until the values change, so a recurrence packs once per training step and a decoder only once.
// Threads may share a weight.
std::shared_ptr<const PackedMatrix> packed_weight(const Tensor& weight, const Matrix& b);

// A tensor [..., columns] as a matrix, with all its leading dimensions as rows.
inline Matrix as_matrix(const Tensor& x) {
  return {x.data(), x.shape().without(-1).numel(), x.size(-1)};
}

}  // namespace heed::detail
