#pragma once

#include "autograd/random.hpp"
#include "autograd/tensor.hpp"

namespace heed {

// Starting values for weights. A matrix is [outputs, inputs], as in Linear.
Tensor uniform_init(const Shape& shape, float bound, Random& random = default_random());  // ±bound
Tensor normal_init(const Shape& shape, float deviation, Random& random = default_random());
// Uniform with variance 2 / (inputs + outputs) (Glorot and Bengio, 2010).
Tensor xavier_init(const Shape& shape, Random& random = default_random());
// Normal with variance 2 / inputs, for layers before a ReLU (He et al., 2015).
Tensor kaiming_init(const Shape& shape, Random& random = default_random());
// Orthonormal rows, or columns if those are fewer (Saxe et al., 2014).
Tensor orthogonal_init(const Shape& shape, Random& random = default_random());

}  // namespace heed
