#pragma once

#include "autograd/tensor.hpp"
#include "autograd/windows.hpp"

namespace heed {

struct Pool2dOptions {
  Size2d stride = 0;   // 0 is the kernel's size, so that windows do not overlap
  Size2d padding = 0;  // at most half the kernel's size
};

// The largest or the mean of each window of each channel: x [B, C, H, W] -> [B, C, H', W'], where
// H' = (H + 2 padding - kernel) / stride + 1, rounded down. Padding counts as -inf for the first,
// and as zeros for the second. Of equal maxima the first gets the gradient; NaN beats every number.
Tensor max_pool2d(const Tensor& x, Size2d kernel, const Pool2dOptions& options = {});
Tensor avg_pool2d(const Tensor& x, Size2d kernel, const Pool2dOptions& options = {});

}  // namespace heed
