#pragma once

#include "autograd/tensor.hpp"

namespace heed {

// Sinusoidal position encodings (Vaswani et al., 2017) for positions first to first + count - 1.
// [count, size], where column 2i is sin(position / 10000^(2i / size)) and column 2i + 1 its cosine.
Tensor sinusoidal_positions(int count, int size, int first = 0);

}  // namespace heed
