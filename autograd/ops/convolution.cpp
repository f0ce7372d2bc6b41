#include "autograd/ops/convolution.hpp"

#include <algorithm>
#include <cstdint>
#include <limits>

#include "autograd/fused/convolution.hpp"
#include "autograd/modes.hpp"
#include "autograd/ops.hpp"
#include "autograd/ops/layout.hpp"

namespace heed {

namespace {

// The readable twin. The fused operation runs by default.
// Each output is the dot product of a filter with a window, over its group's channels and the taps.
Tensor reference_convolution(const Tensor& x, const Tensor& weight, const Tensor& bias,
                             const detail::Windows& windows, int groups) {
  const int batch = x.size(0), outputs = weight.size(0), depth = weight.numel() / outputs;
  const int rows = windows.rows(), columns = windows.columns();
  Tensor patches = reshape(detail::unfold(x, windows), {batch, groups, depth, rows * columns});
  Tensor filters = reshape(weight, {groups, outputs / groups, depth});
  Tensor y = reshape(matmul(filters, patches), {batch, outputs, rows, columns});
  return bias.defined() ? y + reshape(bias, {outputs, 1, 1}) : y;
}

// For conv1d, whose tensors have rank 3, and conv2d.
template <class Options>
void check_convolution(const char* name, int rank, const Tensor& x, const Tensor& weight,
                       const Tensor& bias, const Options& options) {
  using detail::fail;
  if (!x.defined() || !weight.defined()) detail::fail_undefined(name);
  detail::check_options(name, options);
  if (x.rank() != rank) {
    fail("{}: expected an input [batch, channels, {}], got {}", name,
         rank == 3 ? "time" : "height, width", x.shape());
  }
  if (weight.rank() != rank || weight.numel() == 0) {
    fail("{}: expected a weight [outputs, inputs / groups, {}], got {}", name,
         rank == 3 ? "kernel" : "height, width", weight.shape());
  }
  if (weight.size(0) % options.groups != 0) {
    fail("{}: the outputs of a weight of shape {} do not divide into {} groups", name,
         weight.shape(), options.groups);
  }
  if (const int channels = weight.size(1) * options.groups; x.size(1) != channels) {
    fail(
        "{}: an input of shape {} has {} channels, but a weight of shape {} with groups = {} "
        "takes {}",
        name, x.shape(), x.size(1), weight.shape(), options.groups, channels);
  }
  if (bias.defined() && !options.bias) {
    fail("{}: there is a bias, but the option bias is false", name);
  }
  if (bias.defined() && bias.shape() != Shape{weight.size(0)}) {
    fail("{}: a bias of shape {} does not fit a weight of shape {}", name, bias.shape(),
         weight.shape());
  }
}

// x has been padded. A sequence is an image of height 1.
Tensor convolve(const char* name, const Tensor& x, const Tensor& weight, const Tensor& bias,
                Size2d stride, Size2d dilation, int groups) {
  const auto as_image = [](const Tensor& t) { return t.rank() == 3 ? unsqueeze(t, 2) : t; };
  const Tensor images = as_image(x), filters = as_image(weight);
  const detail::Windows windows{
      {images.size(2), images.size(3)}, {filters.size(2), filters.size(3)}, stride, dilation};
  if (windows.rows() == 0 || windows.columns() == 0) {
    detail::fail(
        "{}: the input, of shape {} with its padding, is smaller than the {}kernel of a "
        "weight of shape {}",
        name, x.shape(), std::max(dilation.height, dilation.width) > 1 ? "dilated " : "",
        weight.shape());
  }
  const Tensor y = (using_reference() ? reference_convolution : detail::fused_convolution)(
      images, filters, bias, windows, groups);
  return x.rank() == 3 ? squeeze(y, 2) : y;
}

}  // namespace

void detail::check_options(const char* operation, const Conv2dOptions& options) {
  check_at_least(1, options.stride, operation, "stride");
  check_at_least(0, options.padding, operation, "padding");
  check_at_least(1, options.dilation, operation, "dilation");
  check_at_least(1, options.groups, operation, "groups");
}

void detail::check_options(const char* operation, const Conv1dOptions& options) {
  check_options(operation,
                Conv2dOptions{options.stride, options.padding, options.dilation, options.groups});
  if (options.causal && options.padding != 0) {
    fail("{}: a causal convolution chooses its own padding, but padding is {}", operation,
         options.padding);
  }
}

Tensor conv1d(const Tensor& x, const Tensor& weight, const Tensor& bias,
              const Conv1dOptions& options) {
  check_convolution("conv1d", 3, x, weight, bias, options);
  // How far the kernel reaches back from its last tap.
  const auto reach = static_cast<int>(std::min<std::int64_t>(
      std::int64_t{options.dilation} * (weight.size(2) - 1), std::numeric_limits<int>::max()));
  const Tensor padded = pad(x, {options.causal ? reach : options.padding, options.padding});
  return convolve("conv1d", padded, weight, bias, options.stride, options.dilation, options.groups);
}

Tensor conv2d(const Tensor& x, const Tensor& weight, const Tensor& bias,
              const Conv2dOptions& options) {
  check_convolution("conv2d", 4, x, weight, bias, options);
  const auto [down, across] = options.padding;
  return convolve("conv2d", pad(x, {across, across, down, down}), weight, bias, options.stride,
                  options.dilation, options.groups);
}

}  // namespace heed
