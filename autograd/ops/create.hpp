#pragma once

#include "autograd/array.hpp"
#include "autograd/random.hpp"
#include "autograd/tensor.hpp"

namespace heed {

// New tensors, with no history.
Tensor full(const Shape& shape, float value);
Tensor zeros(const Shape& shape);
Tensor ones(const Shape& shape);
Tensor scalar(float value);
Tensor arange(int count);                                             // [0, 1, ..., count - 1]
Tensor randn(const Shape& shape, Random& random = default_random());  // standard normal
Tensor rand(const Shape& shape, Random& random = default_random());   // uniform in [0, 1)
Tensor to_tensor(const Ids& ids);                                     // of the same shape
Tensor to_tensor(const Mask& mask);                                   // 1 where true
Tensor one_hot(const Ids& ids, int classes);                          // [...] -> [..., classes]

}  // namespace heed
