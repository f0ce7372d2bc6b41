#pragma once

#include "autograd/array.hpp"
#include "autograd/tensor.hpp"

namespace heed {

struct RopeOptions {
  int heads = 1;       // equal parts of the last dimension, each of an even size d
  float base = 10000;  // Hugging Face's rope_theta
};

// Rotary position embedding (Su et al., 2021). In each head, features i and i + d/2 are a point in
// a plane, which is rotated by the angle position / base^(2i / d). The dot product of a rotated
// query and a rotated key then depends on their positions only through their distance.
// x [B, T, heads * d], positions [B, T], or [T] for every sequence -> [B, T, heads * d]
Tensor rope(const Tensor& x, const Ids& positions, const RopeOptions& options = {});

}  // namespace heed
