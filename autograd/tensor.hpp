#pragma once

#include <cstddef>
#include <functional>
#include <iosfwd>
#include <memory>
#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "autograd/array.hpp"
#include "autograd/print.hpp"
#include "autograd/shape.hpp"
#include "autograd/storage.hpp"

namespace heed {

namespace detail {
struct Node;
struct GradientHook;
struct Internals;

// Where a tensor came from: one of the outputs of a node in the graph.
struct Origin {
  std::shared_ptr<Node> node;
  int output = 0;
};

// The error for an undefined tensor, in the name of `operation` unless that is null.
[[noreturn]] void fail_undefined(const char* operation);
}  // namespace detail

struct BackwardOptions {
  bool keep_graph = false;  // allow another backward() through the same operations
};

// A cheap handle on contiguous float32 values, stored row by row. Copies share the values and the
// gradient; clone() makes new values.
class Tensor : detail::operators::Lookup {
 public:
  // An undefined tensor, which stands for "none": no bias, no gradient yet.
  Tensor() = default;
  // One dimension: Tensor({1, 2, 3}).
  explicit Tensor(const std::vector<float>& values);
  // Row by row: Tensor({2, 2}, {1, 2, 3, 4}).
  Tensor(const Shape& shape, const std::vector<float>& values);
  // A matrix: Tensor({{1, 2}, {3, 4}}).
  template <std::size_t Rows, std::size_t Columns>
  explicit Tensor(const float (&rows)[Rows][Columns])
      : Tensor(Shape{int{Rows}, int{Columns}}, detail::flattened(rows)) {}
  // Values not yet set, for an operation that is about to write them all.
  static Tensor uninitialized(const Shape& shape);

  bool defined() const { return storage_ != nullptr; }
  const Shape& shape() const { return shape_; }
  int rank() const { return shape_.rank(); }
  int size(int dim) const { return shape_[dim]; }
  int numel() const { return storage().size(); }

  const float* data() const { return storage().data(); }
  std::span<const float> values() const { return {data(), static_cast<std::size_t>(numel())}; }
  std::vector<float> to_vector() const { return {data(), data() + numel()}; }
  float item() const;  // the value of a tensor with one element
  float at(std::initializer_list<int> index) const;

  // Writing is not recorded in the graph. The call is what tells heed that the values change, so
  // call it again for each change, and do not keep the pointer across other operations.
  float* mutable_data() { return storage().mutable_data(); }
  void copy_from(const Tensor& other) const;  // of the same shape

  Tensor detach() const;  // the same values, shared, with no history
  Tensor clone() const;   // a copy of the values, with no history

  // Adds d(this)/d(x) to the gradient of every trainable x that this scalar depends on.
  void backward(const BackwardOptions& options = {}) const;
  // The same for a tensor of any shape, given the loss's gradient with respect to it.
  void backward(const Tensor& gradient, const BackwardOptions& options = {}) const;

  bool requires_grad() const;
  // Freezes or thaws a trainable tensor, for every handle on it.
  void set_requires_grad(bool required) const;
  // The gradient gathered so far, or an undefined tensor if none has arrived.
  Tensor grad() const;
  void zero_grad() const;  // forgets the gradient
  // Keeps this intermediate result's gradient, which backward() otherwise frees.
  void retain_grad() const;

  // A hook stays until remove() is called, whether or not its handle is kept.
  class HookHandle {
   public:
    void remove() const;

   private:
    friend class Tensor;
    std::weak_ptr<detail::Node> node_;
    std::weak_ptr<detail::GradientHook> hook_;
  };
  // Calls hook(const Tensor& gradient) in each backward pass, once this tensor's gradient is
  // complete. If the hook returns a defined tensor, that takes the gradient's place. It must not
  // change the gradient in place, nor hold a copy of this tensor, which would then never be freed.
  template <class Function>
  HookHandle register_hook(Function hook) const {
    if constexpr (std::is_void_v<std::invoke_result_t<Function&, const Tensor&>>) {
      return add_hook([hook = std::move(hook)](const Tensor& gradient) mutable {
        hook(gradient);
        return Tensor();
      });
    } else {
      return add_hook(std::move(hook));
    }
  }

 private:
  friend struct detail::Internals;

  HookHandle add_hook(std::function<Tensor(const Tensor&)> function) const;

  detail::Storage& storage() const {
    if (!storage_) detail::fail_undefined(nullptr);
    return *storage_;
  }

  Shape shape_;
  std::shared_ptr<detail::Storage> storage_;
  detail::Origin origin_;
};

// A leaf of the graph that shares `values` and gathers a gradient.
Tensor trainable(const Tensor& values);

struct NamedTensor {
  std::string name;
  Tensor tensor;
};

// Nested rows with aligned columns and the shape. The middle of a long dimension is left out.
std::string to_string(const Tensor& x);
std::ostream& operator<<(std::ostream& out, const Tensor& x);

namespace detail {

// x, or an error in the name of `operation` if it is undefined.
inline const Tensor& operand(const char* operation, const Tensor& x) {
  if (!x.defined()) fail_undefined(operation);
  return x;
}

// The engine's way into a Tensor.
struct Internals {
  static const Origin& origin(const Tensor& x) { return x.origin_; }
  static Origin& origin(Tensor& x) { return x.origin_; }
  static Storage& storage(const Tensor& x) { return x.storage(); }
  static bool shares_storage(const Tensor& x) { return x.storage_.use_count() > 1; }
  // The same values under another shape, with no history.
  static Tensor view(const Tensor& x, const Shape& shape) {
    Tensor y;
    y.shape_ = shape;
    y.storage_ = x.storage_;
    return y;
  }
};

}  // namespace detail
}  // namespace heed

template <>
struct fmt::formatter<heed::Tensor> : heed::detail::TensorFormatter {};
