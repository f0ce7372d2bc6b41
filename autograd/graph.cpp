#include "autograd/graph.hpp"

#include <algorithm>
#include <unordered_set>

#include "autograd/block.hpp"
#include "autograd/kernels/parallel.hpp"
#include "autograd/ops/arithmetic.hpp"
#include "autograd/ops/create.hpp"
#include "autograd/ops/rearrange.hpp"
#include "autograd/ops/reduce.hpp"
#include "autograd/sums.hpp"

namespace heed {

using detail::fail;
using detail::Internals;

const Tensor& Saved::get() const {
  if (values_.defined() && Internals::storage(values_).version() != version_) {
    fail("a {} tensor that it saved has since been changed in place", values_.shape());
  }
  return values_;
}

Gradient Gradients::operator[](int input) const {
  if (input < 0 || input >= node_.inputs.size()) {
    fail("there is no dx[{}]: {} inputs were recorded", input, node_.inputs.size());
  }
  const detail::Origin& origin = node_.inputs[input];
  detail::Slot* slot = detail::slot_for(origin, sums_);
  if (sums_ != nullptr && sums_->recorded) return {slot, Gradient::Kind::recorded};
  const bool leaf = slot != nullptr && origin.node->is_leaf();
  return {slot, leaf ? Gradient::Kind::leaf : Gradient::Kind::intermediate};
}

void Gradient::operator+=(Tensor contribution) const {
  if (!wanted()) return;
  if (contribution.shape() != slot_->shape) {
    contribution = kind_ == Kind::recorded
                       ? detail::sum_down(contribution, slot_->shape, slot_->shape)
                       : detail::sum_to(contribution, slot_->shape);
  }
  if (kind_ == Kind::recorded) {  // out of place, so that the sum has a history
    slot_->gradient = slot_->gradient.defined() ? slot_->gradient + contribution : contribution;
    return;
  }
  if (!slot_->gradient.defined()) {
    // The first to arrive is kept. Users may write to a leaf's, so that one is never shared.
    const bool copy = kind_ == Kind::leaf && Internals::shares_storage(contribution);
    slot_->gradient = copy ? contribution.clone() : std::move(contribution);
    Internals::origin(slot_->gradient) = {};
    return;
  }
  float* total = data();
  const float* more = contribution.data();
  detail::parallel_for(contribution.numel(), 2, [&](int begin, int end) {
    for (int i = begin; i < end; ++i) total[i] += more[i];
  });
}

float* Gradient::data() const {
  if (!wanted()) return nullptr;
  if (kind_ == Kind::recorded) fail("a second rule must use dx[i] +=, not data() or target()");
  Tensor& gradient = slot_->gradient;
  if (!gradient.defined()) gradient = zeros(slot_->shape);
  if (Internals::shares_storage(gradient)) gradient = gradient.clone();
  return gradient.mutable_data();
}

Gradient::Target Gradient::target() const {
  if (!wanted() || slot_->gradient.defined() || kind_ == Kind::recorded) return {data(), true};
  slot_->gradient = Tensor::uninitialized(slot_->shape);
  return {slot_->gradient.mutable_data(), false};
}

namespace detail {

Tensor alias(const Tensor& x, const Shape& shape) {
  Tensor y = reshape(x, shape);
  Node* made = Internals::origin(y).node.get();
  const Node* source = Internals::origin(x).node.get();
  if (made != nullptr && made != source && !source->is_leaf()) made->alias = true;
  return y;
}

bool needs_gradient(Inputs inputs) {
  return modes.grad && std::any_of(inputs.begin(), inputs.end(),
                                   [](const Tensor& x) { return x.requires_grad(); });
}

void connect(const std::shared_ptr<Node>& node, Inputs inputs, std::span<Tensor> outputs) {
  node->inputs.resize(inputs.size());
  for (int i = 0; i < node->inputs.size(); ++i) {
    if (!inputs[i].requires_grad()) continue;
    node->inputs[i] = Internals::origin(inputs[i]);
    node->depth = std::max(node->depth, node->inputs[i].node->depth + 1);
  }
  node->outputs.resize(outputs.size());
  for (int i = 0; i < node->outputs.size(); ++i) {
    node->outputs[i].shape = outputs[i].shape();
    if (outputs[i].defined()) Internals::origin(outputs[i]) = {node, i};
  }
  if (modes.higher_order) node->second = std::make_unique<SecondRule>();
  if (modes.block != nullptr) modes.block->add(*node, inputs);
}

SecondRule* second_rule_of(std::span<const Tensor> outputs) {
  for (const Tensor& output : outputs) {
    if (const auto& node = Internals::origin(output).node) return node->second.get();
  }
  return nullptr;
}

Node::Node(const char* name) : name(name) {}

void Node::release() {
  forget_saved();
  second.reset();
  freed = true;
}

// If each node's destructor called the next one's, a long chain would overflow the stack. So the
// first takes over the inputs of every node that dies with it.
Node::~Node() {
  std::vector<std::shared_ptr<Node>> dying;
  const auto take_inputs = [&](Node& node) {
    for (Origin& input : node.inputs) {
      if (input.node && !input.node->is_leaf()) dying.push_back(std::move(input.node));
    }
  };
  take_inputs(*this);
  while (!dying.empty()) {
    const std::shared_ptr<Node> node = std::move(dying.back());
    dying.pop_back();
    if (node.use_count() == 1) take_inputs(*node);
  }
}

std::vector<const Node*> graph_of(const Tensor& x) {
  std::vector<const Node*> found;
  std::unordered_set<const Node*> seen;
  const auto visit = [&](const Origin& origin) {
    if (origin.node && seen.insert(origin.node.get()).second) found.push_back(origin.node.get());
  };
  visit(Internals::origin(x));
  for (std::size_t next = 0; next < found.size();) {
    const Node* node = found[next++];
    for (const Origin& input : node->inputs) visit(input);
  }
  return found;
}

std::vector<const Node*> leaves(const Tensor& x) {
  std::vector<const Node*> found = graph_of(x);
  std::erase_if(found, [](const Node* node) { return !node->is_leaf() || node->asked_for; });
  return found;
}

}  // namespace detail
}  // namespace heed
