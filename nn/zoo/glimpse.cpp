#include "nn/zoo/glimpse.hpp"

#include <algorithm>
#include <cmath>

#include "autograd/ops.hpp"

namespace heed {
namespace {

int retina_size(const RetinaOptions& o) {
  if (o.patch < 1 || o.scales < 1 || o.zoom < 1 || o.scales > 16 ||
      o.patch * std::pow(o.zoom, o.scales - 1) > 16384) {
    detail::fail(
        "retina: patch, scales and zoom must be positive, with at most 16 views of 16384 pixels; "
        "got {}, {} and {}",
        o.patch, o.scales, o.zoom);
  }
  return Shape{o.scales, o.patch, o.patch}.numel();
}

// The first pixel of a view `extent` wide that is centred on `location`.
int view_start(float location, int pixels, int extent) {
  if (std::isnan(location)) detail::fail("retina: a location is NaN");
  const float centre = (std::clamp(location, -1.0F, 1.0F) + 1) / 2 * static_cast<float>(pixels);
  return static_cast<int>(std::lround(centre - static_cast<float>(extent) / 2));
}

}  // namespace

Tensor retina(const Tensor& images, const Tensor& locations, const RetinaOptions& options) {
  retina_size(options);
  if (images.rank() != 3 || locations.shape() != Shape{images.size(0), 2}) {
    detail::fail(
        "retina: expected images [batch, height, width] and locations [batch, 2], got {} and {}",
        images.shape(), locations.shape());
  }
  const int height = images.size(1), width = images.size(2), patch = options.patch;
  Tensor views = zeros({images.size(0), options.scales, patch, patch});
  float* view = views.mutable_data();
  for (int b = 0; b < images.size(0); ++b) {
    const float* image = images.data() + b * height * width;
    for (int scale = 0, cell = 1; scale < options.scales; ++scale, view += patch * patch) {
      if (scale > 0) cell *= options.zoom;
      // Each number is the mean of cell × cell pixels.
      const int extent = patch * cell;
      const int left = view_start(locations.at({b, 0}), width, extent);
      const int top = view_start(locations.at({b, 1}), height, extent);
      for (int y = std::max(top, 0); y < std::min(top + extent, height); ++y) {
        for (int x = std::max(left, 0); x < std::min(left + extent, width); ++x) {
          view[(y - top) / cell * patch + (x - left) / cell] +=
              image[y * width + x] / static_cast<float>(cell * cell);
        }
      }
    }
  }
  return views;
}

Glimpse::Glimpse(int size, const RetinaOptions& options)
    : what(child("what", Linear(retina_size(options), size))),
      place(child("place", Linear(2, size))),
      join(child("join", Linear(2 * size, size))),
      options_(options) {}

Tensor Glimpse::operator()(const Tensor& images, const Tensor& locations) const {
  return call([&] {
    const Tensor seen =
        reshape(retina(images, locations, options_), {images.size(0), what.weight.size(1)});
    return relu(join(concat({relu(what(seen)), relu(place(locations))}, 1)));
  });
}

}  // namespace heed
