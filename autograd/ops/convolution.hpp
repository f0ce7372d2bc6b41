#pragma once

#include "autograd/tensor.hpp"
#include "autograd/windows.hpp"

// Convolutions with PyTorch's layouts. As there, the kernel is not flipped. In each direction the
// result has (size + 2 padding - dilation (kernel - 1) - 1) / stride + 1 entries.

namespace heed {

struct Conv1dOptions {
  int stride = 1;
  int padding = 0;   // zeros at each end
  int dilation = 1;  // the distance between the kernel's taps
  int groups = 1;    // each group of output channels sees only its own group of input channels
  // Pads the start alone, so that output t sees no input after t * stride. Not with `padding`.
  bool causal = false;
  bool bias = true;  // whether the layer has one
};

struct Conv2dOptions {
  Size2d stride = 1;
  Size2d padding = 0;
  Size2d dilation = 1;
  int groups = 1;
  bool bias = true;
};

// x [B, inputs, T], weight [outputs, inputs / groups, kernel], bias [outputs] or undefined
// -> [B, outputs, T']. A sequence [B, T, size] needs transpose() first.
Tensor conv1d(const Tensor& x, const Tensor& weight, const Tensor& bias = {},
              const Conv1dOptions& options = {});

// x [B, inputs, H, W], weight [outputs, inputs / groups, kernel height, kernel width],
// bias [outputs] or undefined -> [B, outputs, H', W'].
Tensor conv2d(const Tensor& x, const Tensor& weight, const Tensor& bias = {},
              const Conv2dOptions& options = {});

namespace detail {
// An error in the name of `operation` for options that no input could suit.
void check_options(const char* operation, const Conv1dOptions& options);
void check_options(const char* operation, const Conv2dOptions& options);
}  // namespace detail

}  // namespace heed
