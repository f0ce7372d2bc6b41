// Losses and reductions at the ends of the number line.

#include <cmath>
#include <numbers>

#include "autograd/kernels/rows.hpp"
#include "nn/losses.hpp"
#include "nn/pooling.hpp"
#include "nn/zoo/hard_attention.hpp"
#include "tests/support/tensors.hpp"

using namespace heed;
using namespace heed::testing;

namespace {

constexpr float inf = INFINITY, ln2 = std::numbers::ln2_v<float>;

// Whether the sum of f(x) and its gradient are as given.
Agreement takes_limit(const std::function<Tensor(const Tensor&)>& f, const Tensor& at, float value,
                      const Tensor& gradient) {
  const Tensor x = trainable(at), y = sum(f(x));
  y.backward();
  return agree({y, x.grad()}, {scalar(value), gradient});
}

}  // namespace

TEST_CASE("an infinite row of logsumexp adds nothing to another row's gradient") {
  const Tensor rows({{0, 0}, {-inf, -inf}, {inf, 1}, {inf, inf}, {-inf, 2}});
  const int dim = GENERATE(0, 1);
  const auto laid_out = [&](const Tensor& x) { return dim == 0 ? transpose(x) : x; };
  on_every_target([&] {
    CHECK(agree(logsumexp(laid_out(rows), dim), Tensor({ln2, -inf, inf, inf, 2})));
    CHECK(takes_limit([&](const Tensor& x) { return select(logsumexp(x, dim), 0, 0); },
                      laid_out(rows), ln2,
                      laid_out(Tensor({{0.5, 0.5}, {0, 0}, {0, 0}, {0, 0}, {0, 0}}))));
    const Tensor x = trainable(laid_out(rows));
    logsumexp(x, dim).backward(ones({5}));
    CHECK(agree(x.grad(), laid_out(Tensor({{0.5, 0.5}, {0, 0}, {1, 0}, {0.5, 0.5}, {0, 1}}))));
  });
}

TEST_CASE("softmax gives all the weight to infinite scores, and keeps a NaN") {
  on_every_target([] {
    const Tensor x({{inf, 3, -inf}, {inf, inf, 0}, {-inf, -inf, -inf}});
    CHECK(agree(softmax(x), Tensor({{1, 0, 0}, {0.5, 0.5, 0}, {0, 0, 0}})));
    CHECK(agree(log_softmax(x), Tensor({{0, -inf, -inf}, {-ln2, -ln2, -inf}, {-inf, -inf, -inf}})));
    CHECK(takes_limit([](const Tensor& v) { return select(softmax(v), 0, 1); }, Tensor({inf, 3}), 0,
                      zeros({2})));
    CHECK(detail::log_sum_exp(x.data(), 3) == inf);

    const Tensor broken({inf, NAN, 0});
    CHECK(std::isnan(softmax(broken).at({0})));
    CHECK(std::isnan(logsumexp(broken, 0).item()));
    CHECK(std::isnan(detail::log_sum_exp(broken.data(), 3)));
  });
}

TEST_CASE("sums, means, extremes and pools take their limits at infinity") {
  const Tensor x({1, inf});
  CHECK(takes_limit([](const Tensor& v) { return sum(v); }, x, inf, ones({2})));
  CHECK(takes_limit([](const Tensor& v) { return mean(v); }, -x, -inf, full({2}, 0.5)));
  CHECK(takes_limit([](const Tensor& v) { return max(v); }, x, inf, Tensor({0, 1})));
  CHECK(takes_limit([](const Tensor& v) { return min(v); }, x, 1, Tensor({1, 0})));
  for (const auto pool : {max_pool, mean_pool}) {
    const auto first = [&](const Tensor& v) {
      return pool(reshape(v, {1, 2, 1}), length_mask({1}, 2));
    };
    CHECK(takes_limit(first, x, 1, Tensor({1, 0})));
  }
}

TEST_CASE("cross-entropy takes its limits at infinite logits") {
  const UseReference twins(GENERATE(false, true));
  CAPTURE(using_reference());
  const auto loss = [](float smoothing) {  // the target is the first class
    return [=](const Tensor& x) {
      return cross_entropy(x, Ids::full({}, 0), {.smoothing = smoothing}).sum;
    };
  };
  on_every_target([&] {
    CHECK(takes_limit(loss(0), Tensor({inf, 1}), 0, zeros({2})));
    CHECK(takes_limit(loss(0), Tensor({1, -inf}), 0, zeros({2})));
    CHECK(takes_limit(loss(0), Tensor({1, inf}), inf, Tensor({-1, 1})));
    CHECK(takes_limit(loss(0), Tensor({-inf, 1}), inf, Tensor({-1, 1})));
    CHECK(takes_limit(loss(0), Tensor({-inf, -inf}), inf, Tensor({-1, 0})));
    CHECK(takes_limit(loss(0.2F), Tensor({inf, 1}), inf, Tensor({0.1F, -0.1F})));
    CHECK(takes_limit(loss(1), Tensor({-inf, 1}), inf, Tensor({-0.5, 0.5})));
  });
}

TEST_CASE("the binary and squared losses take their limits at infinity") {
  const auto binary = [](const Tensor& targets) {
    return [=](const Tensor& x) { return binary_cross_entropy_with_logits(x, targets).sum; };
  };
  const Tensor ends({inf, -inf});
  CHECK(takes_limit(binary(Tensor({1, 0})), ends, 0, zeros({2})));
  CHECK(takes_limit(binary(Tensor({0, 1})), ends, inf, Tensor({1, -1})));
  CHECK(takes_limit(binary(full({2}, 0.25)), ends, inf, Tensor({0.75, -0.25})));
  CHECK(takes_limit([](const Tensor& x) { return mse_loss(x, zeros({2})).sum; }, ends, inf, ends));
}

TEST_CASE("binary cross-entropy of a tiny probability has its true loss and gradient") {
  const auto loss = [](float target) {
    return [=](const Tensor& x) { return binary_cross_entropy(sigmoid(x), scalar(target)).sum; };
  };
  CHECK(takes_limit(loss(1), scalar(-17), 17, scalar(-1)));
  CHECK(takes_limit(loss(1), scalar(-25), 25, scalar(-1)));
  CHECK(loss(0)(scalar(-17)).item() == Approx(std::exp(-17.0)));
  // PyTorch's floors.
  CHECK(takes_limit(
      [](const Tensor& p) {
        return binary_cross_entropy(p, Tensor({1, 0, 0, 1})).sum;
      },
      Tensor({0, 1, 0, 1}), 200, Tensor({-1e12F, 1e12F, 0, 0})));

  const Tensor p = trainable(Tensor({0.3F, 0.6F, 0.8F})), t = trainable(Tensor({0, 0.4F, 1}));
  CHECK(check_gradients([&] { return binary_cross_entropy(p, t).sum; }, {p, t}));
}

TEST_CASE("hard attention reads nothing from a row whose scores are all -inf") {
  const HardChoice choice = hard_attention(full({1, 2}, -inf), ones({1, 2, 3}));
  CHECK(agree(choice.context, zeros({1, 3})));
  CHECK(reinforce(choice.log_probability, scalar(1), scalar(0)).item() == 0);
}
