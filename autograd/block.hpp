#pragma once

#include <algorithm>
#include <span>
#include <unordered_set>
#include <vector>

#include "autograd/node.hpp"

namespace heed::detail {

// The part of the graph that one call of a function makes. While `modes.block` points to it, every
// new node is added. That finds the function's inputs, whether it was given them or captured them.
class Block {
 public:
  void add(const Node& node, std::span<const Tensor> inputs) {
    use(inputs);
    nodes_.insert(&node);
  }
  void use(std::span<const Tensor> tensors) {
    for (const Tensor& x : tensors) {
      if (x.requires_grad() && !contains(*Internals::origin(x).node) && !has_input(x)) {
        inputs_.push_back(x);
      }
    }
  }

  bool contains(const Node& node) const { return nodes_.contains(&node); }
  // The tensors from outside that it used and that need a gradient, each once.
  const std::vector<Tensor>& inputs() const { return inputs_; }
  bool has_input(const Tensor& x) const {
    const Origin& origin = Internals::origin(x);
    return std::any_of(inputs_.begin(), inputs_.end(), [&](const Tensor& input) {
      const Origin& other = Internals::origin(input);
      return other.node == origin.node && other.output == origin.output;
    });
  }

 private:
  std::unordered_set<const Node*> nodes_;
  std::vector<Tensor> inputs_;
};

}  // namespace heed::detail
