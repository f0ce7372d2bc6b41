#include "autograd/ops/pool2d.hpp"

#include <cmath>

#include "autograd/fused/max_pool.hpp"
#include "autograd/modes.hpp"
#include "autograd/ops.hpp"
#include "autograd/ops/convolution.hpp"
#include "autograd/ops/layout.hpp"

namespace heed {

namespace {

// The readable twin. The fused operation runs by default.
Tensor reference_max_pool(const Tensor& x, const detail::Windows& windows) {
  return reshape(max(detail::unfold(x, windows), 2),
                 {x.size(0), x.size(1), windows.rows(), windows.columns()});
}

struct PoolInput {
  Tensor padded;
  detail::Windows windows;
};

PoolInput pool_input(const char* name, const Tensor& x, Size2d kernel, const Pool2dOptions& options,
                     float padding_value) {
  using detail::fail;
  if (detail::operand(name, x).rank() != 4) {
    fail("{}: expected an input [batch, channels, height, width], got {}", name, x.shape());
  }
  detail::check_at_least(1, kernel, name, "kernel");
  detail::check_at_least(0, options.stride, name, "stride");
  detail::check_at_least(0, options.padding, name, "padding");
  const auto [down, across] = options.padding;
  if (down > kernel.height / 2 || across > kernel.width / 2) {
    fail("{}: a padding of {} x {} is more than half of a {} x {} kernel", name, down, across,
         kernel.height, kernel.width);
  }
  const Size2d stride{options.stride.height > 0 ? options.stride.height : kernel.height,
                      options.stride.width > 0 ? options.stride.width : kernel.width};
  const Tensor padded = pad(x, {across, across, down, down}, padding_value);
  const detail::Windows windows{{padded.size(2), padded.size(3)}, kernel, stride, 1};
  if (windows.rows() == 0 || windows.columns() == 0) {
    fail("{}: the input, of shape {} with its padding, is smaller than a {} x {} kernel", name,
         padded.shape(), kernel.height, kernel.width);
  }
  return {padded, windows};
}

}  // namespace

Tensor max_pool2d(const Tensor& x, Size2d kernel, const Pool2dOptions& options) {
  const auto [padded, windows] = pool_input("max_pool2d", x, kernel, options, -INFINITY);
  return (using_reference() ? reference_max_pool : detail::fused_max_pool)(padded, windows);
}

// A convolution with equal weights, which takes each channel as an image of its own.
Tensor avg_pool2d(const Tensor& x, Size2d kernel, const Pool2dOptions& options) {
  const auto [padded, windows] = pool_input("avg_pool2d", x, kernel, options, 0);
  const Tensor equal = ones({1, 1, kernel.height, kernel.width});
  const Tensor sums =
      conv2d(unsqueeze(flatten(padded, 0, 1), 1), equal, {}, {.stride = windows.stride});
  return reshape(sums, {x.size(0), x.size(1), windows.rows(), windows.columns()}) / equal.numel();
}

}  // namespace heed
