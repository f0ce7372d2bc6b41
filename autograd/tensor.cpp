#include "autograd/tensor.hpp"

#include <algorithm>
#include <utility>

#include "autograd/node.hpp"

namespace heed {

using detail::fail;

Tensor::Tensor(const std::vector<float>& values)
    : Tensor({static_cast<int>(values.size())}, values) {}

Tensor::Tensor(const Shape& shape, const std::vector<float>& values) {
  if (!std::cmp_equal(values.size(), shape.numel())) {
    fail("Tensor: {} values do not fill shape {}", values.size(), shape);
  }
  *this = uninitialized(shape);
  std::copy(values.begin(), values.end(), mutable_data());
}

Tensor Tensor::uninitialized(const Shape& shape) {
  Tensor x;
  x.shape_ = shape;
  x.storage_ = std::make_shared<detail::Storage>(shape.numel());
  return x;
}

void detail::fail_undefined(const char* operation) {
  fail(
      "{}{}an undefined tensor was used: it was never set, or is the grad() of a tensor that has "
      "none. After w = w - rate * w.grad(), w is no longer a trainable leaf and gets no gradient: "
      "write w.copy_from(w - rate * w.grad()), or use -= in a NoGrad scope, or an optimiser",
      operation != nullptr ? operation : "", operation != nullptr ? ": " : "");
}

float Tensor::item() const {
  detail::operand("item", *this);
  if (numel() != 1) fail("item: expected one element, got shape {}", shape_);
  return *data();
}

float Tensor::at(std::initializer_list<int> index) const {
  return data()[detail::offset_of(index, shape_)];
}

void Tensor::copy_from(const Tensor& other) const {
  detail::operand("copy_from", other);
  if (other.shape_ != shape_) fail("copy_from: cannot copy {} into {}", other.shape_, shape_);
  if (other.storage_ != storage_) std::copy_n(other.data(), numel(), storage().mutable_data());
}

Tensor Tensor::detach() const { return detail::Internals::view(*this, shape_); }

Tensor Tensor::clone() const {
  Tensor copy = uninitialized(detail::operand("clone", *this).shape_);
  copy.copy_from(*this);
  return copy;
}

bool Tensor::requires_grad() const { return origin_.node && !origin_.node->frozen; }

void Tensor::set_requires_grad(bool required) const {
  if (!origin_.node || !origin_.node->is_leaf()) {
    fail("set_requires_grad: this {} tensor is not a parameter: make one with trainable()", shape_);
  }
  origin_.node->frozen = !required;
  if (!required) zero_grad();
}

namespace {

// Where the gradient that a user may read is kept, if anywhere.
Tensor* kept_gradient(const detail::Origin& origin) {
  if (!origin.node) return nullptr;
  const auto& [node, output] = behind_aliases(origin);
  detail::Slot& slot = node->outputs[output];
  return node->is_leaf() ? &slot.gradient : slot.retained.get();
}

}  // namespace

Tensor Tensor::grad() const {
  const Tensor* gradient = kept_gradient(origin_);
  if (gradient == nullptr || !gradient->defined()) return {};
  return detail::Internals::view(*gradient, shape_);
}

void Tensor::zero_grad() const {
  if (Tensor* gradient = kept_gradient(origin_)) *gradient = {};
}

void Tensor::retain_grad() const {
  if (!origin_.node) fail("retain_grad: this {} tensor depends on nothing trainable", shape_);
  if (kept_gradient(origin_) == nullptr) {
    const auto& [node, output] = behind_aliases(origin_);
    node->outputs[output].retained = std::make_unique<Tensor>();
  }
}

Tensor::HookHandle Tensor::add_hook(std::function<Tensor(const Tensor&)> function) const {
  if (!origin_.node) fail("register_hook: this {} tensor depends on nothing trainable", shape_);
  if (!function) fail("register_hook: the function is empty");
  const auto& [node, output] = behind_aliases(origin_);
  if (!node->hooks) {
    node->hooks = std::make_unique<detail::GradientHooks>();
    node->hooks->arriving.shape = node->outputs[0].shape;
  }
  HookHandle handle;
  handle.node_ = node;
  handle.hook_ = node->hooks->list.emplace_back(std::make_shared<detail::GradientHook>(
      detail::GradientHook{output, shape_, std::move(function)}));
  return handle;
}

void Tensor::HookHandle::remove() const {
  if (const auto node = node_.lock()) std::erase(node->hooks->list, hook_.lock());
}

Tensor trainable(const Tensor& values) {
  if (!values.defined()) fail("trainable: the tensor is undefined");
  auto leaf = std::make_shared<detail::Node>("parameter");
  leaf->outputs.resize(1);
  leaf->outputs[0].shape = values.shape();
  Tensor x = values.detach();
  detail::Internals::origin(x) = {std::move(leaf)};
  return x;
}

}  // namespace heed
