#pragma once

#include <vector>

#include "autograd/tensor.hpp"

namespace heed {

// A kernel's size, a stride, a padding or a dilation: 3 for both directions, or {height, width}.
struct Size2d {
  Size2d(int both) : height(both), width(both) {}
  Size2d(int down, int across) : height(down), width(across) {}

  int height, width;
};

namespace detail {

// An error in the name of `operation` if the option `name` is below `least` in either direction.
void check_at_least(int least, Size2d size, const char* operation, const char* name);

// The windows that slide over one channel of an image, whose pixels are numbered row by row.
// Element k of window i is pixel corners()[i] + taps()[k].
struct Windows {
  Size2d image, kernel, stride, dilation;

  // How many windows there are in each direction: 0 if the kernel does not fit.
  int rows() const;
  int columns() const;

  std::vector<int> corners() const;
  std::vector<int> taps() const;
};

// Every window's elements: x [B, C, height, width] -> [B, C, taps, windows]. The twins of
// convolution and pooling start from this.
Tensor unfold(const Tensor& x, const Windows& windows);

}  // namespace detail
}  // namespace heed
