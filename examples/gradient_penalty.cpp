// A gradient penalty, as in WGAN-GP (Gulrajani et al., 2017). A critic learns to score one cloud of
// points above another, while the penalty holds the length of its slope near 1. The gap between its
// mean scores then estimates how far apart the clouds are. It needs only heed::core.

#include <cmath>
#include <heed/derivatives.hpp>

using namespace heed;

struct Critic : Module {
  Linear hidden = child("hidden", Linear(2, 32)), output = child("output", Linear(32, 1));
  // [B, 2] -> [B, 1]
  Tensor operator()(const Tensor& x) const { return output(tanh(hidden(x))); }
};

// The length of the critic's gradient at each of the points [B, 2]. It depends on the critic's
// weights, so a loss made from it can train them.
Tensor slopes(const Critic& critic, const Tensor& points) {
  const HigherOrder scope;
  const Tensor x = trainable(points);
  const Tensor gradient = gradients(sum(critic(x)), {x}, {.create_graph = true})[0];
  return sqrt(sum(square(gradient), 1) + 1e-12F);
}

int main() {
  const Critic critic;
  Adam optimizer(critic.parameters(), {.rate = 5e-3F});
  float gap = 0, slope = 0;
  for (int step = 1; step <= 600; ++step) {
    // The clouds are 2 apart.
    const Tensor fake = randn({128, 2}) / 4, real = randn({128, 2}) / 4 + Tensor({1.2F, 1.6F});
    const Tensor difference = mean(critic(real)) - mean(critic(fake));
    const Tensor lengths = slopes(critic, fake + rand({128, 1}) * (real - fake));
    optimizer.zero_grad();
    (30 * mean(square(lengths - 1)) - difference).backward();
    optimizer.step();

    gap = difference.item();
    slope = mean(lengths).item();
    if (step % 100 == 0) fmt::print("step {}: distance {:.2f}, slope {:.2f}\n", step, gap, slope);
  }
  return std::abs(gap - 2) < 0.25F && std::abs(slope - 1) < 0.1F ? 0 : 1;
}
