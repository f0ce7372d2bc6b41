#pragma once

#include <unordered_map>
#include <vector>

#include "autograd/node.hpp"

namespace heed::detail {

// The slots in which one call of gradients() gathers. They stand in for the nodes' own, so that the
// call leaves every grad() alone. A slot whose gradient was asked for has `retained` set.
struct Sums {
  struct Entry {
    std::vector<Slot> outputs;
    bool runs = false;  // it lies between the result and a tensor that was asked for
  };
  std::unordered_map<const Node*, Entry> of;
  bool recorded = false;  // the sums are operations of a new graph
};

// Where the gradient of `origin` gathers, or null if it is not wanted. backward() has no `sums`.
inline Slot* slot_for(const Origin& origin, Sums* sums) {
  if (!origin.node || origin.node->frozen) return nullptr;
  if (sums == nullptr) return &origin.node->gathering(origin.output);
  const auto found = sums->of.find(origin.node.get());
  if (found == sums->of.end()) return nullptr;
  Slot& slot = found->second.outputs[origin.output];
  return found->second.runs || slot.retained ? &slot : nullptr;
}

}  // namespace heed::detail
