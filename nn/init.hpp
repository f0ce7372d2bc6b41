#pragma once

#include <functional>

#include "autograd/modes.hpp"
#include "autograd/random.hpp"
#include "autograd/tensor.hpp"

namespace heed {

// Starting values for weights. A matrix is [outputs, inputs], as in Linear. A convolution's weight
// is [outputs, inputs, kernel...], and both of its counts are multiplied by the kernel's size.
Tensor uniform_init(const Shape& shape, float bound, Random& random = default_random());  // ±bound
Tensor normal_init(const Shape& shape, float deviation, Random& random = default_random());
// Uniform with variance 2 / (inputs + outputs) (Glorot and Bengio, 2010).
Tensor xavier_init(const Shape& shape, Random& random = default_random());
// Normal with variance 2 / inputs, for layers before a ReLU (He et al., 2015).
Tensor kaiming_init(const Shape& shape, Random& random = default_random());
// Orthonormal rows, or columns if those are fewer (Saxe et al., 2014).
Tensor orthogonal_init(const Shape& shape, Random& random = default_random());

namespace detail {

// While it lives, this thread's random initialisers give zeros, for a model that is about to be
// loaded. Asking them for more than `budget` numbers in all is an error with the given message.
// With `unset` they give parameters whose values are not yet set, which Module::parameter() adopts
// without a copy. That suits a model that hands each of them, as it is, to one layer.
struct BlankWeights {
  BlankWeights(std::int64_t budget, std::string message, bool unset = false);

  mutable std::int64_t budget;
  std::string message;
  bool unset;
  Scoped<const BlankWeights*> current;
};

// `given` if it is defined, after checking its shape, and otherwise make().
Tensor given_weight(const char* layer, const Tensor& given, const Shape& shape,
                    const std::function<Tensor()>& make);

}  // namespace detail
}  // namespace heed
