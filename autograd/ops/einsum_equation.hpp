#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "autograd/shape.hpp"

namespace heed::detail {

// An einsum equation with one label for every dimension. The dimensions under "..." are labelled
// with digits, counted from the right, so that they line up as they do in broadcasting.
struct Equation {
  std::vector<std::string> operands;
  std::string result;
  std::map<char, int> sizes;  // after broadcasting
};

// Reads `text` and checks it against the operands' shapes.
Equation read_equation(std::string_view text, const std::vector<Shape>& shapes);

}  // namespace heed::detail
