#pragma once

#include <concepts>
#include <string_view>
#include <vector>

#include "autograd/tensor.hpp"

namespace heed {

// A sum of products in Einstein's notation, as in NumPy and PyTorch:
//
//   einsum("bqd,bkd->bqk", queries, keys)     y[b, q, k] = Σ_d queries[b, q, d] keys[b, k, d]
//
// A letter that is not in the result is summed over. A letter repeated in one operand takes a
// diagonal. "..." stands for any other dimensions, and sizes of 1 broadcast. Without "->", the
// result has those other dimensions and then, in alphabetical order, the letters that appear once.
// Operands are multiplied from left to right, with matmul.
Tensor einsum(std::string_view equation, const std::vector<Tensor>& operands);

template <std::convertible_to<Tensor>... More>
Tensor einsum(std::string_view equation, const Tensor& first, const More&... more) {
  return einsum(equation, std::vector<Tensor>{first, more...});
}

}  // namespace heed
