#include "nn/init.hpp"

#include <cmath>
#include <numeric>

#include "autograd/ops.hpp"

namespace heed {

namespace {

// How many inputs one output sees, and how many outputs one input reaches. In a convolution, each
// tap of the kernel counts.
struct Fans {
  int in, out;
};

Fans fans_of(const Shape& shape, const char* initialiser) {
  if (shape.rank() < 2 || shape.numel() == 0) {
    detail::fail("{}: expected a shape [outputs, inputs, ...], got {}", initialiser, shape);
  }
  return {shape.without(0).numel(), shape.without(1).numel()};
}

thread_local const detail::BlankWeights* blank_weights = nullptr;

Tensor blank_weight(const Shape& shape) {
  if ((blank_weights->budget -= shape.numel()) < 0) throw Error(blank_weights->message);
  return blank_weights->unset ? trainable(Tensor::uninitialized(shape)) : zeros(shape);
}

}  // namespace

detail::BlankWeights::BlankWeights(std::int64_t budget, std::string message, bool unset)
    : budget(budget), message(std::move(message)), unset(unset), current(blank_weights, this) {}

Tensor detail::given_weight(const char* layer, const Tensor& given, const Shape& shape,
                            const std::function<Tensor()>& make) {
  if (!given.defined()) return make();
  if (given.shape() != shape) {
    fail("{}: expected a weight of shape {}, got {}", layer, shape, given.shape());
  }
  return given;
}

Tensor uniform_init(const Shape& shape, float bound, Random& random) {
  if (blank_weights != nullptr) return blank_weight(shape);
  return (2 * rand(shape, random) - 1) * bound;
}

Tensor normal_init(const Shape& shape, float deviation, Random& random) {
  if (blank_weights != nullptr) return blank_weight(shape);
  return randn(shape, random) * deviation;
}

Tensor xavier_init(const Shape& shape, Random& random) {
  const Fans fans = fans_of(shape, "xavier_init");
  return uniform_init(shape, std::sqrt(6.0F / (fans.in + fans.out)), random);
}

Tensor kaiming_init(const Shape& shape, Random& random) {
  return normal_init(shape, std::sqrt(2.0F / fans_of(shape, "kaiming_init").in), random);
}

// Gram-Schmidt on random rows: each loses its part along every earlier one, and is scaled to 1.
Tensor orthogonal_init(const Shape& shape, Random& random) {
  const int n = fans_of(shape, "orthogonal_init").in;
  if (shape[0] > n) return reshape(transpose(orthogonal_init({n, shape[0]}, random)), shape);
  std::vector<double> rows(shape.numel());
  for (double& value : rows) value = random.normal();
  for (double* row = rows.data(); row < rows.data() + rows.size(); row += n) {
    for (const double* earlier = rows.data(); earlier < row; earlier += n) {
      const double along = std::inner_product(row, row + n, earlier, 0.0);
      for (int j = 0; j < n; ++j) row[j] -= along * earlier[j];
    }
    const double length = std::sqrt(std::inner_product(row, row + n, row, 0.0));
    for (int j = 0; j < n; ++j) row[j] /= length;
  }
  return {shape, std::vector<float>(rows.begin(), rows.end())};
}

}  // namespace heed
