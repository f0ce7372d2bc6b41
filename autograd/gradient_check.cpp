#include "autograd/gradient_check.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "autograd/graph.hpp"
#include "autograd/ops/create.hpp"

namespace heed {
namespace {

// Sets aside the gradients that the check's backward pass would disturb, and puts them back.
class GradientsSetAside {
 public:
  explicit GradientsSetAside(const Tensor& output) {
    for (const detail::Node* node : detail::graph_of(output)) {
      if (!node->is_leaf()) continue;
      Tensor& gradient = node->outputs[0].gradient;
      kept_.emplace_back(&gradient, std::exchange(gradient, {}));
    }
  }
  ~GradientsSetAside() {
    for (auto& [place, gradient] : kept_) *place = std::move(gradient);
  }

 private:
  std::vector<std::pair<Tensor*, Tensor>> kept_;
};

// The gradient of y · direction with respect to each input, by backward().
std::vector<Tensor> by_backward(const Tensor& y, const Tensor& direction,
                                const std::vector<NamedTensor>& inputs) {
  std::vector<Tensor> before, gradients;
  const GradientsSetAside aside(y);
  before.reserve(inputs.size());
  for (const NamedTensor& input : inputs) before.push_back(input.tensor.grad());
  if (y.requires_grad()) y.backward(direction);
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const Tensor& x = inputs[i].tensor;
    const bool reached = !before[i].defined() && x.grad().defined();
    gradients.push_back(reached ? x.grad() : zeros(x.shape()));
  }
  return gradients;
}

// The slope of f along element i of x, by a central difference.
double by_difference(const std::function<double()>& f, Tensor x, int i, float step) {
  struct Restore {
    Tensor& x;
    int i;
    float value;
    ~Restore() { x.mutable_data()[i] = value; }
  } original{x, i, x.data()[i]};
  const float high = original.value + step, low = original.value - step;
  x.mutable_data()[i] = high;
  const double above = f();
  x.mutable_data()[i] = low;
  return (above - f()) / (static_cast<double>(high) - low);
}

// The norms of the differences' gradient, and of its distance from backward()'s.
struct Comparison {
  double norm, gap;
};

Comparison compare_at_step(const std::function<double()>& f, const Tensor& x,
                           const Tensor& gradient, float step) {
  double norm = 0, gap = 0;
  for (int i = 0; i < x.numel(); ++i) {
    const double slope = by_difference(f, x, i, step);
    norm += slope * slope;
    gap += std::pow(gradient.data()[i] - slope, 2);
  }
  return {std::sqrt(norm), std::sqrt(gap)};
}

// A central difference errs in two ways: by the function's curvature, in proportion to step², and
// by `rounding` / step. So while the check fails, the step is halved, until the differences settle.
// A wrong gradient's gap remains, and the allowance for noise never grows enough to hide it.
double relative_error(const std::function<double()>& f, const Tensor& x, const Tensor& gradient,
                      double rounding, const GradientCheckOptions& options) {
  float step = options.step;
  double noise = rounding * std::sqrt(x.numel() + 1) / step;
  Comparison last = compare_at_step(f, x, gradient, step);
  const auto error = [&] { return last.gap / (last.norm + noise / options.tolerance); };
  while (error() > options.tolerance) {
    const Comparison finer = compare_at_step(f, x, gradient, step /= 2);
    const auto moved = [](double from, double to) { return std::abs(to - from) > 0.02 * from; };
    if (!moved(last.gap, finer.gap) && !moved(last.norm, finer.norm)) break;
    const bool near_noise = last.gap < 4 * noise;
    last = finer;
    if (near_noise) break;
    noise *= 2;
  }
  return error();
}

}  // namespace

GradientCheck detail::check_named_gradients(const std::function<Tensor()>& function,
                                            const std::vector<NamedTensor>& inputs,
                                            const GradientCheckOptions& options) {
  if (inputs.empty()) fail("check_gradients: there is nothing trainable to check");
  for (const NamedTensor& input : inputs) {
    if (!input.tensor.requires_grad() || !Internals::origin(input.tensor).node->is_leaf()) {
      fail("check_gradients: {} is not trainable: make it with trainable()", input.name);
    }
  }
  const Scoped<bool> with_grad(modes.grad, true);
  // In a Training scope, every call drops the same units.
  const auto call = [&] {
    if (modes.training == nullptr) return function();
    const Scoped<Random> rewound(*modes.training, *modes.training);
    return function();
  };
  const Tensor y = call();
  // A function that takes gradients itself needs its graph even to compute its value.
  const bool needs_graph =
      std::ranges::any_of(graph_of(y), [](const Node* node) { return node->second != nullptr; });

  // Comparing element by element raises false alarms in float32. Instead the output is projected
  // on a random direction, summing in double, and whole gradients are compared by their norms.
  Random random(options.seed);
  const Tensor direction = randn(y.shape(), random);
  const auto projected = [&] {
    const Scoped<bool> recording(modes.grad, needs_graph);
    const Tensor output = call();
    if (output.shape() != y.shape()) {
      fail("check_gradients: the result changed from {} to {}", y.shape(), output.shape());
    }
    double total = 0;
    for (int i = 0; i < y.numel(); ++i) total += double{output.data()[i]} * direction.data()[i];
    return total;
  };
  const std::vector<Tensor> gradients = by_backward(y, direction, inputs);

  // Rounding y to float32 moves its projection by about this much.
  double squares = 0;
  for (float value : y.values()) squares += double{value} * value;
  const double rounding = 2e-7 * std::sqrt(squares + 1);

  GradientCheck check;
  double worst = -1;
  for (std::size_t k = 0; k < inputs.size(); ++k) {
    const double error =
        relative_error(projected, inputs[k].tensor, gradients[k], rounding, options);
    if (!(error <= worst)) {
      check = {error <= options.tolerance, error, inputs[k].name};
      worst = error;
      if (std::isnan(error)) break;
    }
  }
  return check;
}

GradientCheck check_gradients(const std::function<Tensor()>& function,
                              const std::vector<Tensor>& inputs,
                              const GradientCheckOptions& options) {
  std::vector<NamedTensor> named;
  named.reserve(inputs.size());
  for (const Tensor& x : inputs) named.push_back({fmt::format("input {}", named.size()), x});
  return detail::check_named_gradients(function, named, options);
}

std::string to_string(const GradientCheck& check) {
  return fmt::format("gradient check {}: relative error {:.1e} in {}",
                     check.passed ? "passed" : "FAILED", check.error, check.input);
}

}  // namespace heed
