#include "optim/moving_average.hpp"

#include "tests/support/tensors.hpp"

using namespace heed;
using namespace heed::testing;

TEST_CASE("a moving average weighs each value by a power of its decay") {
  Random random(5);
  for (const float decay : {0.0F, 0.5F, 0.999F}) {
    const Tensor w = variable({3, 4}, random);
    MovingAverage average({w}, decay);
    Tensor total = zeros(w.shape());
    float weights = 0;
    for (int step = 0; step < 20; ++step) {
      const Tensor value = randn(w.shape(), random);
      w.copy_from(value);
      average.update();
      total = decay * total + value;
      weights = decay * weights + 1;
      {
        const MovingAverage::Applied averaged(average);
        CHECK(agree(w, total / weights));
      }
      CHECK(agree(w, value, 0));
    }
    average.copy_to_parameters();
    CHECK(agree(w, total / weights));
  }
}

TEST_CASE("a layer sees the moving average while it is applied, and its own weights after") {
  const Tensor w = trainable(ones({16, 16})), x = ones({4, 16});
  MovingAverage average({w}, 0.5F);
  w.copy_from(2 * ones({16, 16}));
  const Inference inference;
  CHECK(linear(x, w).at({0, 0}) == 32);
  {
    const MovingAverage::Applied averaged(average);
    CHECK(linear(x, w).at({0, 0}) == 16);
    CHECK_THROWS_WITH(average.update(), mentions("while the average is applied"));
    CHECK_THROWS_WITH(MovingAverage::Applied(average), mentions("while the average is applied"));
  }
  CHECK(linear(x, w).at({0, 0}) == 32);
}

TEST_CASE("a moving average goes on from its state to the same bits") {
  Random random(6);
  const Tensor w = variable({5}, random), frozen = variable({2}, random);
  frozen.set_requires_grad(false);
  MovingAverage whole({w, frozen}, 0.9F), resumed({w, frozen}, 0.9F);
  for (int step = 0; step < 8; ++step) {
    if (step == 3) resumed.load_state(whole.state());
    w.copy_from(randn({5}, random));
    whole.update();
    if (step >= 3) resumed.update();
  }
  REQUIRE(whole.state().size() == 2);
  CHECK(agree(resumed.state()[1].tensor, whole.state()[1].tensor, 0));

  MovingAverage other({variable({4}, random)}, 0.9F);
  CHECK_THROWS_WITH(other.load_state(whole.state()), mentions("no tensor 0.average of shape"));
  CHECK_THROWS_WITH(MovingAverage({w}, 1), mentions("decay"));
  CHECK_THROWS_WITH(MovingAverage({frozen}, 0.9F), mentions("no parameters"));
}
