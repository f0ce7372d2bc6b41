#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "autograd/kernels/parallel.hpp"
#include "autograd/modes.hpp"
#include "autograd/nan_check.hpp"
#include "autograd/node.hpp"
#include "autograd/tensor.hpp"

// How an operation joins the graph. Built-in operations and yours do it the same way:
//
//   // y = x / (1 + |x|)
//   Tensor softsign(const Tensor& x) {
//     Tensor y = elementwise(x, [](float v) { return v / (1 + std::abs(v)); });
//     return record("softsign", y, {x}, [x = Saved(x)](const Tensor& dy, Gradients& dx) {
//       dx[0] += dy / square(1 + abs(x));
//     });
//   }

namespace heed {

// A tensor kept for the backward pass, usable wherever a Tensor is. It holds the values but not
// their history, so it makes no cycle. Using it after the values have changed is an error.
class Saved {
 public:
  explicit Saved(const Tensor& x)
      : values_(x.detach()), version_(x.defined() ? detail::Internals::storage(x).version() : 0) {}

  const Tensor& get() const;
  operator const Tensor&() const { return get(); }
  const Tensor* operator->() const { return &get(); }

 private:
  Tensor values_;
  std::uint64_t version_;
};

namespace detail {
struct Delivery;
}  // namespace detail

// The gradient of one of an operation's inputs.
class Gradient {
 public:
  // False for a constant or frozen input, whose gradient need not be computed.
  bool wanted() const { return slot_ != nullptr; }
  // Adds a contribution, summed over any dimensions along which the input was broadcast.
  // Does nothing if the gradient is not wanted.
  void operator+=(Tensor contribution) const;
  // The values so far (zeros at first), to add into directly. Null if not wanted.
  float* data() const;

  // The same for a kernel that can either overwrite or add, which spares the zeros.
  struct Target {
    float* data;
    bool add;  // if false, every element must be written
  };
  Target target() const;

 private:
  friend class Gradients;
  friend struct detail::Delivery;
  enum class Kind { intermediate, leaf, recorded };  // the last is a second rule's
  Gradient(detail::Slot* slot, Kind kind) : slot_(slot), kind_(kind) {}

  detail::Slot* slot_;
  Kind kind_;
};

// dx[i] is the gradient of the i-th input given to record().
class Gradients {
 public:
  explicit Gradients(const detail::Node& node, detail::Sums* sums = nullptr)
      : node_(node), sums_(sums) {}
  Gradient operator[](int input) const;

 private:
  friend struct detail::Delivery;

  const detail::Node& node_;
  detail::Sums* sums_;
};

namespace detail {

// Either {a, b, c} or a vector of tensors.
struct Inputs : std::span<const Tensor> {
  Inputs(std::initializer_list<Tensor> list) : span(list.begin(), list.size()) {}
  Inputs(const std::vector<Tensor>& list) : span(list) {}
};

bool needs_gradient(Inputs inputs);
void connect(const std::shared_ptr<Node>& node, Inputs inputs, std::span<Tensor> outputs);

template <class Backward>
struct Operation final : Node {
  Operation(const char* name, Backward&& function) : Node(name), backward(std::move(function)) {}
  void run(std::span<const Tensor> dy, Gradients& dx) override {
    if constexpr (std::is_invocable_v<Backward, const Tensor&, Gradients&>) {
      (*backward)(dy[0], dx);
    } else {
      (*backward)(dy, dx);
    }
  }
  void forget_saved() override { backward.reset(); }

  std::optional<Backward> backward;
};

// What an operation keeps in a HigherOrder scope. The tensors get their history back from the
// node when the rule is called, so a node still owns other nodes only through its inputs.
struct SecondRule {
  using Tensors = std::span<const Tensor>;
  std::function<void(Tensors x, Tensors y, Tensors dy, Gradients& dx)> function;  // may be empty
  std::vector<Saved> inputs, outputs;
};

// The second rule of the node that made `outputs`, or null if it keeps none.
SecondRule* second_rule_of(std::span<const Tensor> outputs);

// `pick` turns a list of outputs, or of their gradients, into the form that the rule takes.
template <class Rule, class Pick>
void keep_second_rule(std::span<const Tensor> outputs, Inputs inputs, Rule rule, Pick pick) {
  using Tensors = SecondRule::Tensors;
  SecondRule* second = second_rule_of(outputs);
  if (second == nullptr) return;
  if constexpr (std::is_invocable_v<const Rule&, decltype(pick(outputs)), Gradients&>) {
    second->function = [=](Tensors, Tensors, Tensors dy, Gradients& dx) { rule(pick(dy), dx); };
  } else {
    second->function = [=](Tensors x, Tensors y, Tensors dy, Gradients& dx) {
      rule(x, pick(y), pick(dy), dx);
    };
    second->inputs = std::vector<Saved>(inputs.begin(), inputs.end());
    second->outputs = std::vector<Saved>(outputs.begin(), outputs.end());
  }
}

template <class Backward>
void record_outputs(const char* name, std::span<Tensor> outputs, Inputs inputs, Backward backward) {
  lap(name);
  if (modes.check_nan) check_forward(name, inputs, outputs);
  if (needs_gradient(inputs)) {
    connect(std::make_shared<Operation<Backward>>(name, std::move(backward)), inputs, outputs);
  } else {
    for (Tensor& output : outputs) Internals::origin(output) = {};
  }
}

}  // namespace detail

// Returns `output` as the result of the operation `name` (a string literal) on `inputs`.
// Later, backward(const Tensor& dy, Gradients& dx) is given the output's gradient and adds to the
// inputs'. An undefined input is allowed, and wants no gradient.
template <class Backward>
Tensor record(const char* name, Tensor output, detail::Inputs inputs, Backward backward) {
  detail::record_outputs(name, {&output, 1}, inputs, std::move(backward));
  return output;
}

// The same for several outputs, with backward(std::span<const Tensor> dy, Gradients& dx).
// dy[i] is undefined if the loss does not depend on output i.
template <class Backward>
std::vector<Tensor> record_many(const char* name, std::vector<Tensor> outputs,
                                detail::Inputs inputs, Backward backward) {
  detail::record_outputs(name, outputs, inputs, std::move(backward));
  return outputs;
}

// The same two for an operation whose gradient can be differentiated in turn: see gradients.hpp.
// The second rule states the gradient again, with tensor operations and dx[i] += alone:
//
//   [](std::span<const Tensor> x, const Tensor& y, const Tensor& dy, Gradients& dx) {
//     dx[0] += dy / square(1 + abs(x[0]));
//   }
//
// The inputs x and the output y come with their history, which a Saved tensor lacks. A rule that
// needs neither takes only (dy, dx). For record_many(), y and dy are spans.
template <class Backward, class Rule>
Tensor record(const char* name, Tensor output, detail::Inputs inputs, Backward backward,
              Rule second_rule) {
  detail::record_outputs(name, {&output, 1}, inputs, std::move(backward));
  if (detail::modes.higher_order) {
    detail::keep_second_rule({&output, 1}, inputs, std::move(second_rule),
                             [](std::span<const Tensor> all) -> const Tensor& { return all[0]; });
  }
  return output;
}

template <class Backward, class Rule>
std::vector<Tensor> record_many(const char* name, std::vector<Tensor> outputs,
                                detail::Inputs inputs, Backward backward, Rule second_rule) {
  detail::record_outputs(name, outputs, inputs, std::move(backward));
  if (detail::modes.higher_order) {
    detail::keep_second_rule(outputs, inputs, std::move(second_rule),
                             [](std::span<const Tensor> all) { return all; });
  }
  return outputs;
}

namespace detail {

// A linear operation's gradient depends on dy alone. If `backward` is written in tensor operations,
// it is therefore its own second rule.
template <class Backward>
Tensor record_linear(const char* name, Tensor output, Inputs inputs, Backward backward) {
  if (modes.higher_order) return record(name, std::move(output), inputs, backward, backward);
  return record(name, std::move(output), inputs, std::move(backward));
}

}  // namespace detail

// f applied to every element, with no history: the forward half of a new operation.
// Several threads may call f at once.
template <class Function>
Tensor elementwise(const Tensor& x, Function f) {
  Tensor y = Tensor::uninitialized(x.shape());
  detail::parallel_for(x.numel(), 2,
                       [=, in = x.data(), out = y.mutable_data()](int begin, int end) {
                         for (int i = begin; i < end; ++i) out[i] = f(in[i]);
                       });
  return y;
}

}  // namespace heed
