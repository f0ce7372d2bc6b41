#pragma once

#include <algorithm>
#include <cctype>
#include <stdexcept>
#include <string>
#include <vector>

#include "autograd/ops/create.hpp"
#include "autograd/ops/einsum.hpp"

namespace heed::testing {

// Runs any text as an equation, on operands that suit it if it is a good one: size 2 for each
// letter and each "...". They are all ones, so the result's elements must be equal and at least 1.
inline void einsum_on_ones(const std::string& text) {
  std::vector<int> thirds(1);  // of a dimension, for each operand
  for (const unsigned char c : text.substr(0, text.find("->"))) {
    if (c == ',') thirds.push_back(0);
    thirds.back() += std::isalpha(c) != 0 ? 3 : c == '.' ? 1 : 0;
  }
  std::vector<Tensor> operands;
  operands.reserve(thirds.size());
  for (int count : thirds) {
    Shape shape;
    while (shape.rank() < std::min(count / 3, Shape::max_rank)) shape = shape.inserted(0, 2);
    operands.push_back(ones(shape));
  }
  const Tensor y = einsum(text, operands);
  for (float value : y.values()) {
    if (value < 1 || value != y.data()[0]) throw std::logic_error("einsum's result is wrong");
  }
}

}  // namespace heed::testing
