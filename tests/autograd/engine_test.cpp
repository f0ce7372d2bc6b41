// The graph and the backward pass.

#include <memory>
#include <set>
#include <thread>

#include "autograd/graph.hpp"
#include "tests/support/tensors.hpp"

using namespace heed;
using namespace heed::testing;

namespace {

// y = x / (1 + |x|), with a gradient that is `factor` times the right one.
Tensor softsign(const Tensor& x, float factor = 1) {
  const Tensor y = elementwise(x, [](float v) { return v / (1 + std::abs(v)); });
  return record("softsign", y, {x}, [x = Saved(x), factor](const Tensor& dy, Gradients& dx) {
    dx[0] += factor * dy / square(1 + abs(x));
  });
}

// The identity, which calls `observe` with its input's gradient during the backward pass.
Tensor watched(const Tensor& x, const std::function<void(Gradient)>& observe) {
  return record("watched", x.clone(), {x}, [observe](const Tensor& dy, Gradients& dx) {
    dx[0] += dy;
    observe(dx[0]);
  });
}

Tensor long_chain(Tensor x) {
  for (int i = 0; i < 1000000; ++i) x = x + 1;
  return x;
}

}  // namespace

TEST_CASE("backward through a chain of a million operations") {
  const Tensor x = trainable(scalar(0));
  const Tensor y = long_chain(x);
  y.backward();
  CHECK(y.item() == 1e6F);
  CHECK(x.grad().item() == 1);
}

TEST_CASE("a chain of a million operations is freed when dropped unused") {
  auto token = std::make_shared<int>();
  const std::weak_ptr<int> alive = token;
  Tensor y = long_chain(watched(trainable(scalar(0)), [token = std::move(token)](Gradient) {}));
  CHECK_FALSE(alive.expired());
  y = {};
  CHECK(alive.expired());
}

TEST_CASE("gradients add up, and each node runs once") {
  const Tensor x = trainable(scalar(3));
  (x * x).backward();
  CHECK(x.grad().item() == 6);
  (x * 2).backward();
  CHECK(x.grad().item() == 8);
  x.zero_grad();
  CHECK_FALSE(x.grad().defined());

  // Thirty diamonds in a row have 2^30 paths.
  int runs = 0;
  Tensor y = x;
  for (int i = 0; i < 30; ++i) {
    y = watched(y, [&](Gradient) { ++runs; });
    y = y * 0.25F + (y + 1) * 0.75F;
  }
  y.backward();
  CHECK(runs == 30);
  CHECK(x.grad().item() == 1);
}

TEST_CASE("gradients that start out shared do not change each other") {
  const Tensor a = variable({20}), b = variable({20}), seed = ones({20});
  (a + b).backward(seed);
  const Tensor earlier = b.grad();
  (a * 2).backward(seed);
  CHECK(agree({a.grad(), b.grad(), seed}, {full({20}, 3), ones({20}), ones({20})}));

  // As an optimiser does when it clips.
  a.zero_grad();
  b.zero_grad();
  (a + b).backward(seed);
  a.grad().mutable_data()[0] = 7;
  CHECK(agree({b.grad(), seed, earlier}, {ones({20}), ones({20}), ones({20})}));
}

TEST_CASE("a second backward needs keep_graph") {
  const Tensor x = trainable(scalar(3));
  const Tensor shared = square(x);
  const Tensor y = shared * 2;
  y.backward({.keep_graph = true});
  y.backward();
  CHECK(x.grad().item() == 24);
  CHECK_THROWS_WITH(y.backward(), mentions("freed") && mentions("keep_graph"));
  CHECK_THROWS_WITH((shared + 1).backward(), mentions("freed"));
}

TEST_CASE("backward frees what was saved, though the result lives on") {
  auto token = std::make_shared<int>();
  const std::weak_ptr<int> alive = token;
  const Tensor y = watched(trainable(scalar(0)), [token = std::move(token)](Gradient) {});
  y.backward();
  CHECK(alive.expired());
}

TEST_CASE("changing a saved tensor is an error that names the operation") {
  Tensor x = variable({2, 2});
  const Tensor by_input = sum(softsign(x)), by_weight = sum(linear(variable({2}), x));
  reshape(x, {4}).mutable_data()[0] = 1;
  CHECK_THROWS_WITH(by_input.backward(), mentions("softsign"));
  CHECK_THROWS_WITH(by_weight.backward(), mentions("linear"));

  Tensor y = tanh(x);
  y.copy_from(zeros({2, 2}));
  CHECK_THROWS_WITH(sum(y).backward(), mentions("tanh"));

  // The failed passes leave nothing behind.
  x.zero_grad();
  sum(x * 2).backward();
  CHECK(agree(x.grad(), full({2, 2}, 2)));
}

TEST_CASE("backward refuses what has no gradient") {
  const Tensor x = variable({2, 3});
  CHECK_THROWS_WITH((x * 2).backward(), mentions("[2, 3]"));
  CHECK_THROWS_WITH((x * 2).backward(ones({3})), mentions("[2, 3]") && mentions("[3]"));
  CHECK_THROWS_WITH(scalar(1).backward(), mentions("backward"));
}

TEST_CASE("NoGrad, detach and freezing stop gradients") {
  const Tensor x = trainable(scalar(3)), w = trainable(scalar(5));
  {
    const NoGrad no_grad;
    CHECK_FALSE((x * x).requires_grad());
    CHECK_FALSE(reshape(x, {1}).requires_grad());
    bool elsewhere = false;
    std::thread([&] { elsewhere = grad_enabled(); }).join();
    CHECK(elsewhere);
  }
  CHECK(x.detach().data() == x.data());
  CHECK(x.clone().data() != x.data());
  w.set_requires_grad(false);
  (x * x.detach() + x.clone() + x * w).backward();
  CHECK(x.grad().item() == 8);
  CHECK_FALSE(w.grad().defined());
  w.set_requires_grad(true);
  (x * w).backward();
  CHECK(w.grad().item() == 3);
}

TEST_CASE("retain_grad keeps an intermediate gradient") {
  const Tensor x = trainable(vector_of({1, 2}));
  const Tensor kept = x + 1, plain = x * 3;
  kept.retain_grad();
  sum(square(kept) + plain).backward();
  CHECK(agree(kept.grad(), vector_of({4, 6})));
  CHECK(agree(x.grad(), vector_of({7, 9})));
  CHECK_FALSE(plain.grad().defined());
}

TEST_CASE("a user's operation with several outputs") {
  std::vector<bool> arrived, wanted;
  const auto sum_and_difference = [&](const Tensor& a, const Tensor& b) {
    return record_many("sum_and_difference", {a.detach() + b.detach(), a.detach() - b.detach()},
                       {a, b, Tensor()}, [&](std::span<const Tensor> dy, Gradients& dx) {
                         arrived = {dy[0].defined(), dy[1].defined()};
                         wanted = {dx[0].wanted(), dx[1].wanted(), dx[2].wanted()};
                         for (int i = 0; i < 2; ++i) {
                           if (!arrived[i]) continue;
                           dx[0] += dy[i];
                           dx[1] += i == 0 ? dy[i] : -dy[i];
                         }
                       });
  };
  const Tensor a = variable({2, 3}), b = variable({3});
  CHECK(check_gradients([&] { return joined(sum_and_difference(a, b)); }, {a, b}));

  sum(sum_and_difference(a.detach(), b)[1]).backward();
  CHECK(arrived == std::vector<bool>{false, true});
  CHECK(wanted == std::vector<bool>{false, true, false});
  CHECK(agree(b.grad(), full({3}, -2)));
}

TEST_CASE("a user's gradient of the wrong shape is an error that names the operation") {
  const Tensor x = variable({2, 3});
  const Tensor y =
      record("careless", scalar(0), {x}, [](const Tensor&, Gradients& dx) { dx[0] += ones({4}); });
  CHECK_THROWS_WITH(y.backward(), mentions("careless") && mentions("[2, 3]") && mentions("[4]"));
}

// The work would be quadratic if each step made a whole gradient for the input or the table. Each
// step must instead add into one buffer and leave the rest of it alone, which -0 shows: adding
// even a zero to it gives +0.
TEST_CASE("a step-by-step RNN's slices and lookups touch only their own part of a gradient") {
  constexpr int steps = 20;
  const Tensor source = variable({steps + 1, 16});
  const std::vector<std::function<Tensor(int)>> readers{
      [&](int t) { return select(source, 0, t); }, [&](int t) { return narrow(source, 0, t, 1); },
      [&](int t) { return embedding(source, Ids({1}, {t})); },
      [&](int t) { return index_select(source, 0, Ids({1}, {t})); }};
  for (const auto& read : readers) {
    source.zero_grad();
    std::set<const float*> buffers;
    Tensor state = trainable(zeros({1, 16}));
    for (int t = 0; t < steps; ++t) {
      state = record("probe", state.clone(), {state, source}, [&](const Tensor& dy, Gradients& dx) {
        dx[0] += dy;
        if (buffers.empty()) dx[1].data()[steps * 16] = -0.0F;
        buffers.insert(dx[1].data());
      });
      state = state + read(t);
    }
    sum(state).backward();
    CHECK(buffers.size() == 1);
    CHECK(std::signbit(source.grad().at({steps, 0})));
    CHECK(agree(narrow(source.grad(), 0, 0, steps), ones({steps, 16})));
  }
}

TEST_CASE("the gradient check passes a right LSTM and catches a 1% error") {
  for (int seed = 0; seed < 5; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    const Tensor x = variable({2, 5, 3}, random);
    const Tensor w = trainable(randn({16, 7}, random) / 2);
    const auto lstm = [&](float factor) {
      const Tensor weight =
          record("scaled", w.clone(), {w},
                 [factor](const Tensor& dy, Gradients& dx) { dx[0] += dy * factor; });
      Tensor h = zeros({2, 4}), c = h;
      for (const Tensor& input : unbind(x, 1)) {
        const std::vector<Tensor> gates = chunk(linear(concat({input, h}, 1), weight), 4, 1);
        c = sigmoid(gates[1]) * c + sigmoid(gates[0]) * tanh(gates[2]);
        h = sigmoid(gates[3]) * tanh(c);
      }
      return h;
    };
    CHECK(check_gradients([&] { return lstm(1); }, {x, w}));
    const GradientCheck wrong = check_gradients([&] { return lstm(1.01F); }, {x, w});
    CHECK_FALSE(wrong);
    // A little under 1%, since the rounding noise is in the denominator too.
    CHECK(wrong.error > 0.008);
    CHECK(wrong.error < 0.0101);
    CHECK_THAT(to_string(wrong), mentions(wrong.input));
  }
}

TEST_CASE("the gradient check catches missing and NaN gradients, and leaves its inputs alone") {
  const Tensor x = trainable(vector_of({0.3F, -1.1F, 2}));
  sum(x * 5).backward();
  CHECK(check_gradients([&] { return softsign(x); }, {x}));
  CHECK_FALSE(check_gradients([&] { return softsign(x, 0.99F); }, {x}));
  CHECK_FALSE(check_gradients([&] { return softsign(x, 0); }, {x}));
  CHECK_FALSE(check_gradients([&] { return softsign(x, std::nanf("")); }, {x}));
  CHECK(agree({x, x.grad()}, {vector_of({0.3F, -1.1F, 2}), full({3}, 5)}, 0));
}

TEST_CASE("CheckNan names the operation that first makes a NaN") {
  const Tensor x = trainable(vector_of({0, 4}));
  CHECK(std::isnan(sum(log(x - 1)).item()));
  const CheckNan check;
  CHECK_THROWS_WITH(tanh(log(x - 1)), mentions("log") && mentions("NaN"));
  const Tensor y = sum(sqrt(x + 0) * 0);  // backward, 0 / 0
  CHECK_THROWS_WITH(y.backward(), mentions("sqrt") && mentions("NaN") && mentions("backward"));
  CHECK_NOTHROW(sum(softmax(x, Mask({2}, {0, 0}))).backward());
}
