// An operation of your own, with its gradient. It needs only heed::core.

#include <cmath>
#include <heed_core.hpp>

using namespace heed;

// y = x + sin²(x), so dy/dx = 1 + sin(2x).
Tensor snake(const Tensor& x) {
  Tensor y = elementwise(x, [](float v) { return v + std::sin(v) * std::sin(v); });
  return record("snake", y, {x}, [x = Saved(x)](const Tensor& dy, Gradients& dx) {
    dx[0] += dy * (1 + sin(2 * x));
  });
}

int main() {
  const Tensor x = trainable(randn({3, 4}));
  const GradientCheck check = check_gradients([&] { return snake(x); }, {x});
  fmt::print("{}\n", check);
  return check ? 0 : 1;
}
