#include "nn/convolution.hpp"

#include <cmath>

#include "nn/init.hpp"

namespace heed {

namespace {

// [outputs, inputs / groups], to which the kernel's sizes are added.
template <class Options>
Shape filter_channels(const char* layer, int inputs, int outputs, Size2d kernel,
                      const Options& options) {
  detail::check_at_least(1, inputs, layer, "inputs");
  detail::check_at_least(1, outputs, layer, "outputs");
  detail::check_at_least(1, kernel, layer, "kernel");
  detail::check_options(layer, options);
  if (inputs % options.groups != 0 || outputs % options.groups != 0) {
    detail::fail("{}: {} inputs and {} outputs do not both divide into {} groups", layer, inputs,
                 outputs, options.groups);
  }
  return {outputs, inputs / options.groups};
}

// As in Linear, starting values lie within ±1 / √(the number of inputs that one output sees).
float filter_bound(const Shape& weight) {
  return 1 / std::sqrt(static_cast<float>(weight.without(0).numel()));
}

}  // namespace

Conv1d::Conv1d(int inputs, int outputs, int kernel, const Conv1dOptions& options)
    : options_(options) {
  const Shape shape =
      filter_channels("Conv1d", inputs, outputs, kernel, options).inserted(-1, kernel);
  weight = parameter("weight", uniform_init(shape, filter_bound(shape)));
  if (options.bias) bias = parameter("bias", uniform_init({outputs}, filter_bound(shape)));
}

Tensor Conv1d::operator()(const Tensor& x) const {
  return call([&] { return conv1d(x, weight, bias, options_); });
}

Conv2d::Conv2d(int inputs, int outputs, Size2d kernel, const Conv2dOptions& options)
    : options_(options) {
  const Shape channels = filter_channels("Conv2d", inputs, outputs, kernel, options);
  const Shape shape{channels[0], channels[1], kernel.height, kernel.width};
  weight = parameter("weight", uniform_init(shape, filter_bound(shape)));
  if (options.bias) bias = parameter("bias", uniform_init({outputs}, filter_bound(shape)));
}

Tensor Conv2d::operator()(const Tensor& x) const {
  return call([&] { return conv2d(x, weight, bias, options_); });
}

}  // namespace heed
