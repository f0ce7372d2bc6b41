// Activation checkpointing (Chen et al., 2016). The function's graph is made once to find which
// tensors it uses, and then dropped. One node takes its place, and makes it again when it is
// needed.

#include "autograd/recompute.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <span>

#include "autograd/block.hpp"
#include "autograd/gradients.hpp"
#include "autograd/graph.hpp"
#include "autograd/random.hpp"

namespace heed::detail {
namespace {

using BlockFunction = std::function<std::vector<Tensor>()>;

std::vector<Tensor> run_as_block(const BlockFunction& function, Block& block) {
  const Scoped<Block*> current(modes.block, &block);
  std::vector<Tensor> outputs = function();
  block.use(outputs);  // it may return a tensor from outside as it is
  return outputs;
}

// The modes and the generators as they were when this was made.
class Conditions {
 public:
  Conditions() {
    if (modes.training != nullptr) training_ = *modes.training;
  }

  // Runs `function` under them, and leaves the present ones as they are.
  std::vector<Tensor> replay(const BlockFunction& function, Block& block) const {
    std::optional<Random> training = training_;
    Modes then = modes_;
    then.training = training ? &*training : nullptr;
    then.profile = modes.profile;  // the old one may be gone
    const Scoped<Modes> old_modes(modes, then);
    const Scoped<Random> old_random(default_random(), default_random_);
    return run_as_block(function, block);
  }

 private:
  Modes modes_ = modes;
  Random default_random_ = default_random();
  std::optional<Random> training_;
};

// Equal but for rounding, which may depend on how many threads shared the work.
bool same_result(const Tensor& a, const Tensor& b) {
  if (!a.defined() || !b.defined()) return a.defined() == b.defined();
  if (a.shape() != b.shape()) return false;
  if (std::ranges::equal(a.values(), b.values())) return true;
  float largest = 0;
  for (float v : a.values()) largest = std::isfinite(v) ? std::max(largest, std::abs(v)) : largest;
  return std::ranges::equal(a.values(), b.values(), [&](float u, float v) {
    return u == v || std::abs(u - v) <= 1e-4F * largest || (std::isnan(u) && std::isnan(v));
  });
}

[[noreturn]] void fail_to_repeat(const char* what) {
  fail(
      "the function {} when it was called again: pass it whatever changes before the backward "
      "pass as an argument, instead of capturing it by reference",
      what);
}

// The backward function of the node that stands for the block.
struct Replay {
  BlockFunction function;
  Conditions conditions;
  std::vector<Tensor> inputs;
  std::vector<Saved> input_values, outputs;  // to notice a change

  void operator()(std::span<const Tensor> dy, Gradients& dx) const {
    for (const Saved& values : input_values) values.get();
    Block block;
    const std::vector<Tensor> again = conditions.replay(function, block);
    if (!std::equal(outputs.begin(), outputs.end(), again.begin(), again.end(), same_result)) {
      fail_to_repeat("gave another result");
    }
    std::vector<int> places;
    std::vector<Tensor> wanted;
    for (int i = 0; i < std::ssize(inputs); ++i) {
      if (!dx[i].wanted()) continue;
      if (!block.has_input(inputs[i])) fail_to_repeat("used other tensors");
      places.push_back(i);
      wanted.push_back(inputs[i]);
    }
    std::vector<Tensor> found = gradients_within(block, again, dy, wanted);
    for (std::size_t i = 0; i < found.size(); ++i) {
      if (found[i].defined()) dx[places[i]] += std::move(found[i]);
    }
  }
};

}  // namespace

std::vector<Tensor> recompute_outputs(std::function<std::vector<Tensor>()> function) {
  // A gradient's own graph would hold the activations anyway. And an observer must be shown the
  // very tensors that the gradients will pass through, once.
  if (!modes.grad || modes.higher_order || observed()) return function();

  const Conditions conditions;
  Block block;
  std::vector<Tensor> outputs = run_as_block(function, block);
  if (!needs_gradient(outputs)) return outputs;
  for (Tensor& output : outputs) output = output.detach();  // this frees the graph
  const std::vector<Tensor>& inputs = block.inputs();
  Replay replay{std::move(function), conditions, inputs,
                std::vector<Saved>(inputs.begin(), inputs.end()),
                std::vector<Saved>(outputs.begin(), outputs.end())};
  return record_many("recompute", std::move(outputs), inputs, std::move(replay));
}

}  // namespace heed::detail
