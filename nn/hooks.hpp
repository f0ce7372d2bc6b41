#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "nn/module.hpp"

namespace heed {

// The dotted name of every module within `model`, depth first, each followed by its hook points:
// "layers.0", "layers.0.self_attn", "layers.0.self_attn.weights", ...
std::vector<std::string> module_names(const Module& model);

// While it lives, reads and replaces the outputs of the model's modules, on this thread only.
//
//   Hooks hooks(model);
//   hooks.keep("layers.0");
//   hooks.replace("layers.1.linear2", [](const Tensor& y) { return y * 0; });
//   const Tensor logits = model(tokens);
//   const Tensor after_first_layer = hooks.output("layers.0");
//
// A name is one of module_names(), or "" for the model itself. Hooks on one name run in the order
// in which they were added, an outer scope's first.
class Hooks {
 public:
  [[nodiscard]] explicit Hooks(const Module& model);
  // Throws if a replacement never ran, since the results would pass for those of a changed model.
  // So make Hooks a local variable: the standard containers do not let a destructor throw.
  ~Hooks() noexcept(false);
  Hooks(const Hooks&) = delete;
  Hooks& operator=(const Hooks&) = delete;

  // The model goes on with change(output), which must have the same shape. Gradients flow through.
  void replace(const std::string& name, std::function<Tensor(const Tensor&)> change);

  // Keeps the output of each call, with its history, so that gradients() can be taken for it.
  void keep(const std::string& name);
  // What keep() has kept, in order. It is an error if there is nothing.
  std::vector<Tensor> outputs(const std::string& name) const;
  // The same for a module that was called exactly once.
  Tensor output(const std::string& name) const;

 private:
  std::unique_ptr<detail::HookScope> scope_;
};

}  // namespace heed
