#pragma once

#include <span>

#include "autograd/node.hpp"

namespace heed::detail {

struct Sums;

// What a CheckNan scope does after each operation, and after each backward function.
void check_forward(const char* name, std::span<const Tensor> inputs,
                   std::span<const Tensor> outputs);
void check_backward(const Node& node, Sums* sums = nullptr);

}  // namespace heed::detail
