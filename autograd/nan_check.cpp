#include "autograd/nan_check.hpp"

#include <algorithm>
#include <cmath>

#include "autograd/sums.hpp"

namespace heed::detail {
namespace {

bool has_nan(const Tensor& x) {
  return x.defined() &&
         std::any_of(x.data(), x.data() + x.numel(), [](float v) { return std::isnan(v); });
}

}  // namespace

void check_forward(const char* name, std::span<const Tensor> inputs,
                   std::span<const Tensor> outputs) {
  if (std::none_of(outputs.begin(), outputs.end(), has_nan)) return;
  std::string shapes;
  for (const Tensor& x : inputs) {
    if (has_nan(x)) fail("{}: its input of shape {} already holds a NaN", name, x.shape());
    if (x.defined()) shapes += (shapes.empty() ? "" : " and ") + to_string(x.shape());
  }
  fail("{}: the forward pass made a NaN, from inputs of shape {}", name, shapes);
}

void check_backward(const Node& node, Sums* sums) {
  for (int i = 0; i < node.inputs.size(); ++i) {
    const Slot* slot = slot_for(node.inputs[i], sums);
    if (slot != nullptr && has_nan(slot->gradient)) {
      fail("it made a NaN in the gradient of input {}, of shape {}", i, slot->shape);
    }
  }
}

}  // namespace heed::detail
