#pragma once

#include <memory>
#include <vector>

#include "autograd/kernels/gemm.hpp"
#include "autograd/tensor.hpp"

namespace heed::detail {

// `b`, a view of `weight`'s values, packed for multiply(). The packed form stays with the storage
// until the values change, so a recurrence packs once per training step and a decoder only once.
// Threads may share a weight.
std::shared_ptr<const PackedMatrix> packed_weight(const Tensor& weight, const Matrix& b);

// c = a b, where b is a view of `weight`, by way of its packed form if it may have one.
void multiply_by_weight(const Matrix& a, const Tensor& weight, const Matrix& b, const Product& c);

// Gives the weights of a large model no packed forms. They would double or triple its memory, and
// save little, since each product has to wait for its weight to arrive anyway. It does nothing to
// a model of up to 2^24 numbers.
void keep_unpacked_if_large(const std::vector<Tensor>& weights);

// A tensor [..., columns] as a matrix, with all its leading dimensions as rows.
inline Matrix as_matrix(const Tensor& x) {
  return {x.data(), x.shape().without(-1).numel(), x.size(-1)};
}

}  // namespace heed::detail
