#include "nn/linear.hpp"

#include <cmath>

#include "autograd/ops/matmul.hpp"
#include "nn/init.hpp"

namespace heed {

Linear::Linear(int inputs, int outputs, const LinearOptions& options) {
  const Shape shape{detail::positive(outputs, "Linear", "outputs"),
                    detail::positive(inputs, "Linear", "inputs")};
  const float bound = 1 / std::sqrt(static_cast<float>(inputs));
  weight = parameter("weight", detail::given_weight("Linear", options.weight, shape,
                                                    [&] { return uniform_init(shape, bound); }));
  if (options.bias) bias = parameter("bias", uniform_init({outputs}, bound));
}

Tensor Linear::operator()(const Tensor& x) const {
  return call([&] { return linear(x, weight, bias); });
}

}  // namespace heed
