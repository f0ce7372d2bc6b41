// A program of your own. `./run play NAME` builds and runs it.

#include <heed.hpp>

using namespace heed;

struct Net : Module {
  Linear hidden = child("hidden", Linear(1, 16));
  Linear output = child("output", Linear(16, 1));
  Tensor operator()(const Tensor& x) const { return output(tanh(hidden(x))); }
};

int main() try {
  const Tensor x = randn({256, 1}), y = sin(2 * x);
  const Net net;
  Adam adam(net.parameters(), {.rate = 0.02F});
  for (int step = 0; step <= 500; ++step) {
    adam.zero_grad();
    const Loss loss = mse_loss(net(x), y);
    loss.backward();
    adam.step();
    if (step % 100 == 0) fmt::print("step {:3}  loss {:.4f}\n", step, loss.item());
  }
} catch (const Error& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
