// Convolution and 2-D pooling: the fused operations against their twins, edge cases and errors.

#include <cmath>
#include <heed/ops.hpp>
#include <vector>

#include "tests/support/tensors.hpp"
#include "tests/support/twins.hpp"

using namespace heed;
using namespace heed::testing;

namespace {

std::vector<Tensor> windowed_results(bool reference, const char* fused,
                                     const std::function<Tensor()>& function,
                                     const std::vector<Tensor>& inputs) {
  return run_twin_or_fused(reference, {fused},
                           [&] { return result_and_gradients(function, inputs); });
}

Size2d random_size(int least, int most, Random& random) {
  return {least + random.below(most - least + 1), least + random.below(most - least + 1)};
}

}  // namespace

TEST_CASE("a fused convolution agrees with its twin for random shapes and options") {
  Random random(1);
  for (int trial = 0; trial < 40; ++trial) {
    const Conv2dOptions options{random_size(1, 3, random), random_size(0, 2, random),
                                random_size(1, 2, random), 1 + random.below(3)};
    const Size2d kernel = random_size(1, 3, random), channels = random_size(1, 3, random);
    const int inputs = channels.height, outputs = channels.width * options.groups;
    const Tensor x = variable(
        {1 + random.below(3), inputs * options.groups, 5 + random.below(4), 5 + random.below(20)},
        random);
    const Tensor weight = variable({outputs, inputs, kernel.height, kernel.width}, random);
    const Tensor bias = variable({outputs}, random);
    CAPTURE(trial, x.shape(), weight.shape());
    const auto results = [&](bool reference) {
      return windowed_results(reference, "convolution",
                              [&] { return conv2d(x, weight, bias, options); }, {x, weight, bias});
    };
    const std::vector<Tensor> expected = results(true);
    on_every_target([&] { CHECK(agree(results(false), expected)); });
  }
}

TEST_CASE("fused max pooling agrees with its twin, also on ties and NaN") {
  Random random(2);
  for (int trial = 0; trial < 40; ++trial) {
    const Size2d kernel = random_size(1, 4, random);
    const Pool2dOptions options{random_size(0, 3, random), {kernel.height / 2, kernel.width / 3}};
    const Shape shape{2, 1 + random.below(3), 4 + random.below(4), 4 + random.below(20)};
    const Tensor values = to_tensor(random_ids(shape, 20, random));
    const Tensor x = trainable(where(values == 0, NAN, values));
    CAPTURE(trial, shape);
    const auto results = [&](bool reference) {
      return windowed_results(reference, "max_pool", [&] { return max_pool2d(x, kernel, options); },
                              {x});
    };
    const std::vector<Tensor> expected = results(true);
    on_every_target([&] { CHECK(agree(results(false), expected)); });
  }
}

TEST_CASE("convolution and pooling share their work among threads, and add to gradients") {
  Random random(3);
  for (const Shape& shape : {Shape{5, 4, 14, 15}, Shape{1, 4, 30, 33}}) {
    const Tensor x = variable(shape, random), weight = variable({40, 4, 3, 3}, random);
    const auto twice = [&] {
      const Tensor y = conv2d(x, weight, {}, {.padding = 1});
      return joined({y, conv2d(x, weight), max_pool2d(x, 3, {.stride = 1}), max_pool2d(x, 2)});
    };
    const auto results = [&](bool reference) {
      return run_twin_or_fused(reference, {"convolution", "max_pool"}, [&] {
        return result_and_gradients(twice, {x, weight});
      });
    };
    const std::vector<Tensor> expected = results(true);
    on_several_threads([&] { CHECK(agree(results(false), expected)); });
  }
}

TEST_CASE("a convolution's weight gradient does not drift over many positions") {
  constexpr int length = 1 << 20;
  const Tensor weight = trainable(ones({1, 1, 1})), bias = trainable(zeros({1}));
  conv1d(ones({1, 1, length}), weight, bias).backward(full({1, 1, length}, 0.1F));
  CHECK(agree(joined({weight.grad(), bias.grad()}), full({2}, 0.1F * length), 1e-4F));
}

TEST_CASE("a convolution gives a gradient to whichever of its inputs wants one") {
  Random random(4);
  const std::vector<Tensor> all{randn({2, 2, 5}, random), randn({3, 2, 2}, random),
                                randn({3}, random)};
  for (int wanted = 0; wanted < 3; ++wanted) {
    std::vector<Tensor> x = all;
    x[wanted] = trainable(x[wanted]);
    CHECK(check_gradients([&] { return conv1d(x[0], x[1], x[2]); }, {x[wanted]}));
  }
}

TEST_CASE("a causal convolution keeps the length and sees no later input") {
  const Conv1d layer(2, 3, 3, {.dilation = 2, .causal = true});
  const Tensor x = randn({1, 2, 9});
  CHECK(layer(x).shape() == Shape{1, 3, 9});
  for (int length : {1, 4}) {
    CHECK(agree(layer(narrow(x, 2, 0, length)), narrow(layer(x), 2, 0, length)));
  }
}

TEST_CASE("convolution and pooling accept an empty batch and a stride beyond the input") {
  for (bool reference : {false, true}) {
    const UseReference twins(reference);
    const Conv2d layer(2, 3, 3);
    const Tensor y = avg_pool2d(max_pool2d(layer(variable({0, 2, 6, 6})), 2), 2);
    CHECK(y.shape() == Shape{0, 3, 1, 1});
    sum(y).backward();
    CHECK(agree(layer.bias.grad(), zeros({3})));
    CHECK(conv2d(ones({1, 1, 4, 4}), ones({1, 1, 2, 2}), {}, {.stride = 2000000000}).item() == 4);
  }
}

TEST_CASE("convolution layers start uniform within 1 / sqrt(fan-in)") {
  manual_seed(0);
  const Conv2d layer(8, 200, {5, 5}, {.groups = 2});  // a fan-in of 100
  CHECK(layer.weight.shape() == Shape{200, 4, 5, 5});
  for (const Tensor& values : {layer.weight, layer.bias}) {
    CHECK(max(abs(values)).item() <= 0.1F);
    CHECK(max(abs(values)).item() > 0.095F);
  }
  CHECK(agree(var(layer.weight) * 300, scalar(1), 0.03F));
}

TEST_CASE("convolution and pooling name what is wrong") {
  const Tensor x = ones({2, 4, 5}), w = ones({6, 4, 3}), image = ones({1, 1, 3, 3});
  CHECK_THROWS_WITH(conv1d({}, w), mentions("conv1d") && mentions("undefined"));
  CHECK_THROWS_WITH(conv1d(image, w), mentions("[batch, channels, time], got [1, 1, 3, 3]"));
  CHECK_THROWS_WITH(conv2d(image, w), mentions("conv2d: expected a weight"));
  CHECK_THROWS_WITH(conv1d(x, ones({6, 4, 0})), mentions("conv1d: expected a weight"));
  CHECK_THROWS_WITH(conv1d(transpose(x), w), mentions("[2, 5, 4] has 5 channels"));
  CHECK_THROWS_WITH(conv1d(x, w, {}, {.groups = 2}), mentions("groups = 2 takes 8"));
  CHECK_THROWS_WITH(conv1d(x, w, {}, {.groups = 4}), mentions("do not divide into 4 groups"));
  CHECK_THROWS_WITH(conv1d(x, w, ones({4})), mentions("a bias of shape [4]"));
  CHECK_THROWS_WITH(conv1d(x, w, ones({6}), {.bias = false}), mentions("bias is false"));
  CHECK_THROWS_WITH(conv1d(x, w, {}, {.stride = 0}), mentions("stride must be at least 1"));
  CHECK_THROWS_WITH(conv1d(x, w, {}, {.padding = -1}), mentions("padding must be at least 0"));
  CHECK_THROWS_WITH(conv1d(x, w, {}, {.dilation = 2000000000}), mentions("dilated kernel"));
  CHECK_THROWS_WITH(conv1d(x, w, {}, {.padding = 2000000000}), mentions("cannot pad"));
  CHECK_THROWS_WITH(conv2d(image, ones({1, 1, 4, 1})), mentions("smaller than the kernel"));
  CHECK_THROWS_WITH(Conv1d(2, 2, 3, {.padding = 1, .causal = true}), mentions("Conv1d: a causal"));
  CHECK_THROWS_WITH(Conv2d(3, 4, 3, {.groups = 2}), mentions("Conv2d: 3 inputs and 4 outputs"));
  CHECK_THROWS_WITH(Conv2d(3, 4, {3, 0}), mentions("Conv2d: kernel must be at least 1, got 0"));
  CHECK_THROWS_WITH(max_pool2d(x, 2), mentions("max_pool2d: expected an input"));
  CHECK_THROWS_WITH(max_pool2d(image, 4), mentions("smaller than a 4 x 4 kernel"));
  CHECK_THROWS_WITH(avg_pool2d(image, 0), mentions("avg_pool2d: kernel must be at least 1"));
  CHECK_THROWS_WITH(avg_pool2d(image, 2, {.padding = 2}), mentions("more than half"));
}
