#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "autograd/kernels/gemm.hpp"
#include "autograd/tensor.hpp"

// Products with a weight, by way of copies of it that are laid out for them. Threads may share a
// weight.

namespace heed::detail {

// The scope's precision, except that a weight that is being trained takes bfloat16 in place of
// int8. An operation asks once, and passes the answer to its threads and to its backward function.
Precision precision_for(const Tensor& weight);
// Gradients vary too much in size for int8.
inline Precision for_gradients(Precision precision) {
  return precision == Precision::int8 ? Precision::bfloat16 : precision;
}

// `b`, a view of `weight`'s values, packed for multiply(). The packed form stays with the storage
// until the values change, so a recurrence packs once per training step and a decoder only once.
std::shared_ptr<const PackedMatrix> packed_weight(const Tensor& weight, const Matrix& b,
                                                  Precision precision = Precision::float32);

// Rows of a weight [outputs, inputs], as the matrix W of a linear layer.
struct WeightRows {
  const Tensor& weight;
  int first, count;
  Precision precision;
};
void multiply_by_transpose(const Matrix& x, const WeightRows& w, const Product& c);  // c = x Wᵀ
void multiply_by_weight(const Matrix& dy, const WeightRows& w, const Product& c);    // c = dy W

// Gives the weights of a large model no packed forms in float32. They would double or triple its
// memory, and save little, since each product has to wait for its weight to arrive anyway. It does
// nothing to a model of up to `large_model` numbers.
inline constexpr int large_model = 1 << 24;
void keep_unpacked_if_large(const std::vector<Tensor>& weights);

// Sets a weight [rows, columns], and keeps it in bfloat16 or int8 alone. read(first, count, values)
// gives some of its rows, and is called in order. Products and embedding() use the rounded form.
// Whatever else reads the weight gets its floats back, and writing to it ends the rounded form.
void store_rounded(const Tensor& weight, Precision precision,
                   const std::function<void(int first, int count, float* values)>& read);
// Wᵀ, if the weight is stored like that, or else null.
std::shared_ptr<const PackedMatrix> stored_form(const Tensor& weight);
// Whether a tensor is a matrix that is large enough to gain from it.
bool worth_rounding(const Tensor& weight);

// A tensor [..., columns] as a matrix, with all its leading dimensions as rows.
inline Matrix as_matrix(const Tensor& x) {
  return {x.data(), x.shape().without(-1).numel(), x.size(-1)};
}

}  // namespace heed::detail
