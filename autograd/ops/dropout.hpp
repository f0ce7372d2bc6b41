#pragma once

#include "autograd/tensor.hpp"

namespace heed {

// In a Training scope, zeroes each element with the given probability (0 to below 1) and scales the
// rest to keep the mean. Outside one, returns x.
Tensor dropout(const Tensor& x, float probability);

namespace detail {
// `probability`, or an error if it is not one that dropout can use.
float dropout_probability(float probability);
}  // namespace detail

}  // namespace heed
