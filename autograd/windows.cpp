#include "autograd/windows.hpp"

#include <algorithm>
#include <cstdint>

#include "autograd/ops/index.hpp"
#include "autograd/ops/layout.hpp"
#include "autograd/ops/rearrange.hpp"

namespace heed::detail {

namespace {

int count_windows(int size, int kernel, int stride, int dilation) {
  const std::int64_t extent = std::int64_t{dilation} * (kernel - 1) + 1;
  return extent > size ? 0 : static_cast<int>((size - extent) / stride + 1);
}

// The pixels of a grid of `count` points that are `gap` apart, in an image of the given width.
std::vector<int> pixel_grid(Size2d count, Size2d gap, int width) {
  std::vector<int> pixels;
  pixels.reserve(static_cast<std::size_t>(count.height) * count.width);
  for (int i = 0; i < count.height; ++i) {
    for (int j = 0; j < count.width; ++j) pixels.push_back(i * gap.height * width + j * gap.width);
  }
  return pixels;
}

}  // namespace

void check_at_least(int least, Size2d size, const char* operation, const char* name) {
  if (const int smaller = std::min(size.height, size.width); smaller < least) {
    fail("{}: {} must be at least {}, got {}", operation, name, least, smaller);
  }
}

int Windows::rows() const {
  return count_windows(image.height, kernel.height, stride.height, dilation.height);
}

int Windows::columns() const {
  return count_windows(image.width, kernel.width, stride.width, dilation.width);
}

std::vector<int> Windows::corners() const {
  return pixel_grid({rows(), columns()}, stride, image.width);
}

std::vector<int> Windows::taps() const { return pixel_grid(kernel, dilation, image.width); }

Tensor unfold(const Tensor& x, const Windows& windows) {
  const std::vector<int> taps = windows.taps(), corners = windows.corners();
  const Shape shape{x.size(0), x.size(1), static_cast<int>(taps.size()),
                    static_cast<int>(corners.size())};
  shape.numel();  // refuses a result that is too large before the list below is made
  std::vector<int> pixels;
  pixels.reserve(taps.size() * corners.size());
  for (int tap : taps) {
    for (int corner : corners) pixels.push_back(corner + tap);
  }
  return reshape(index_select(flatten(x, 2), 2, Ids(std::move(pixels))), shape);
}

}  // namespace heed::detail
