#pragma once

#include "nn/linear.hpp"

namespace heed {

struct RetinaOptions {
  int patch = 8;   // each view is patch × patch numbers
  int scales = 2;  // the first view is sharp
  int zoom = 4;    // each further one is this many times as wide, and that much coarser
};

// What an eye sees of images [B, height, width] when it looks at `locations` [B, 2], which are
// (x, y) from -1 to 1: [B, scales, patch, patch]. Beyond the edge it sees 0. It has no gradient.
Tensor retina(const Tensor& images, const Tensor& locations, const RetinaOptions& options = {});

// The glimpse network of Mnih et al. (2014), which joins what is seen with where it was seen.
class Glimpse : public Module {
 public:
  explicit Glimpse(int size, const RetinaOptions& options = {});

  // The arguments of retina() -> [B, size]
  Tensor operator()(const Tensor& images, const Tensor& locations) const;

  Linear what, place, join;

 private:
  RetinaOptions options_;
};

}  // namespace heed
