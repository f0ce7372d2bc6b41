#pragma once

#include <string>
#include <vector>

#include "autograd/tensor.hpp"

namespace heed {

// The operations that made `result`, for Graphviz: dot -Tsvg graph.dot > graph.svg
// Tensors among `names`, such as a module's named_parameters(), are labelled, and a scalar one
// shows its value and any gradient. Constants are not in the graph, so they are not drawn.
std::string to_dot(const Tensor& result, const std::vector<NamedTensor>& names = {});

}  // namespace heed
