#include "optim/optimizer.hpp"

#include <cmath>
#include <map>
#include <unordered_set>

#include "autograd/modes.hpp"
#include "autograd/node.hpp"
#include "autograd/ops/create.hpp"

namespace heed {
namespace {

// A float holds whole numbers exactly only up to this, so a step count is saved as two digits.
constexpr std::int64_t step_digit = 1 << 24;

bool is_step_digit(float digit) { return digit >= 0 && digit < step_digit; }

}  // namespace

Optimizer::Optimizer(const std::vector<Tensor>& parameters, float rate, int buffers)
    : parameters_(detail::distinct_parameters(parameters, "Optimizer")),
      histories_(parameters_.size()),
      buffers_(buffers) {
  if (parameters_.empty()) detail::fail("Optimizer: there are no parameters");
  set_rate(rate);
}

void Optimizer::step(float gradient_scale) {
  const NoGrad no_grad;
  for (std::size_t i = 0; i < parameters_.size(); ++i) {
    Tensor& weight = parameters_[i];
    const Tensor gradient = weight.grad();
    if (!weight.requires_grad() || !gradient.defined()) continue;
    History& history = histories_[i];
    while (std::ssize(history.buffers) < buffers_) history.buffers.push_back(zeros(weight.shape()));
    ++history.steps;
    update(weight, gradient, gradient_scale, history);
  }
  detail::lap("optimizer");
}

void Optimizer::zero_grad() const {
  for (const Tensor& parameter : parameters_) parameter.zero_grad();
}

void Optimizer::set_rate(float rate) {
  detail::check_not_negative(rate, "Optimizer", "rate");
  rate_ = rate;
}

// "3.steps", "3.buffer0", "3.buffer1" for the parameter at index 3, if it has been updated.
std::vector<NamedTensor> Optimizer::state() const {
  std::vector<NamedTensor> state;
  for (std::size_t i = 0; i < histories_.size(); ++i) {
    const History& history = histories_[i];
    if (history.steps == 0) continue;
    const std::int64_t high = history.steps / step_digit, low = history.steps % step_digit;
    const std::vector<float> digits = {static_cast<float>(high), static_cast<float>(low)};
    state.push_back({fmt::format("{}.steps", i), Tensor(digits)});
    for (int b = 0; b < buffers_; ++b) {
      state.push_back({fmt::format("{}.buffer{}", i, b), history.buffers[b]});
    }
  }
  return state;
}

void Optimizer::load_state(const std::vector<NamedTensor>& state) {
  std::map<std::string, Tensor> unused;
  for (const auto& [name, tensor] : state) unused[name] = tensor;
  const auto take = [&](const std::string& name, const Shape& shape) {
    const auto found = unused.extract(name);
    if (!found || found.mapped().shape() != shape) {
      detail::fail("Optimizer: the state has no tensor {} of shape {}", name, shape);
    }
    return found.mapped().clone();
  };

  std::vector<History> histories(parameters_.size());
  for (std::size_t i = 0; i < histories.size(); ++i) {
    const std::string name = fmt::format("{}.steps", i);
    if (!unused.contains(name)) continue;
    const std::vector<float> digits = take(name, {2}).to_vector();
    if (!is_step_digit(digits[0]) || !is_step_digit(digits[1])) {
      detail::fail("Optimizer: the state's {} is not a count", name);
    }
    histories[i].steps = std::llround(digits[0]) * step_digit + std::llround(digits[1]);
    for (int b = 0; b < buffers_; ++b) {
      histories[i].buffers.push_back(
          take(fmt::format("{}.buffer{}", i, b), parameters_[i].shape()));
    }
  }
  if (!unused.empty()) {
    detail::fail("Optimizer: the state has an extra tensor {}", unused.begin()->first);
  }
  histories_ = std::move(histories);
}

namespace detail {

std::vector<Tensor> distinct_parameters(const std::vector<Tensor>& parameters, const char* user) {
  std::vector<Tensor> distinct;
  std::unordered_set<const Node*> seen;
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    const Node* node = Internals::origin(parameters[i]).node.get();
    if (node == nullptr || !node->is_leaf()) {
      fail("{}: parameter {} is not trainable; make it with trainable()", user, i);
    }
    if (seen.insert(node).second) distinct.push_back(parameters[i]);
  }
  return distinct;
}

void check_fraction(double value, const char* user, const char* what) {
  if (!(value >= 0 && value < 1)) {
    fail("{}: {} must be at least 0 and below 1, got {:g}", user, what, value);
  }
}

void check_not_negative(double value, const char* user, const char* what) {
  if (!(value >= 0 && std::isfinite(value))) {
    fail("{}: {} must be finite and at least 0, got {:g}", user, what, value);
  }
}

}  // namespace detail
}  // namespace heed
