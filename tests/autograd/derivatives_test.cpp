// gradients(), and gradient hooks.

#include <heed/derivatives.hpp>
#include <thread>

#include "tests/support/second_derivatives.hpp"

using namespace heed;
using namespace heed::testing;

namespace {

Tensor doubled_with_one_rule(const Tensor& x) {
  return record("doubled", x.detach() * 2, {x},
                [](const Tensor& dy, Gradients& dx) { dx[0] += dy * 2; });
}

constexpr const char* outside_the_scope = "outside a HigherOrder scope";

}  // namespace

TEST_CASE("gradients() gives leaves' and intermediate results' gradients, and changes no grad()") {
  const Tensor x = trainable(Tensor({1, 2})), w = trainable(Tensor({3, 4}));
  sum(x).backward();
  const Tensor h = x * w, y = sum(h * h);
  h.retain_grad();
  const auto found = gradients(y, {x, h, y, x}, {.keep_graph = true});
  CHECK(agree(found, {Tensor({18, 64}), Tensor({6, 16}), scalar(1), Tensor({18, 64})}));
  CHECK(found[0].data() != found[3].data());
  CHECK(!found[0].requires_grad());
  CHECK(agree(x.grad(), ones({2})));
  CHECK(!w.grad().defined());
  CHECK(!h.grad().defined());

  CHECK(agree(gradients(h, {w}, {.keep_graph = true, .output_gradient = Tensor({10, 100})})[0],
              Tensor({10, 200})));
  gradients(y, {h});  // this runs and frees only what lies between the two
  CHECK(agree(gradients(sum(h), {w})[0], x));
  CHECK_THROWS_WITH(gradients(y, {x}), mentions("keep_graph"));
}

TEST_CASE("gradients() equals backward() on random graphs, at any subset of their tensors") {
  for (int seed = 0; seed < 30; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    const HigherOrder scope;
    std::vector<Tensor> nodes{variable({3, 3}, random), variable({3, 3}, random)}, asked;
    for (int i = 2; i < 12; ++i) {
      const Tensor x = nodes[random.below(i)], y = nodes[random.below(i)];
      const std::vector<Tensor> choices{x + y,        tanh(x) * y,         transpose(x),
                                        sin(x) - y,   x + unbind(y, 0)[1], linear(tanh(x), y) / 3,
                                        softmax(x, 0)};
      nodes.push_back(choices[random.below(7)]);
    }
    for (const Tensor& x : nodes) {
      if (asked.empty() || random.below(3) == 0) asked.push_back(x);
      x.retain_grad();
    }
    const Tensor y = sum(nodes[9] * nodes[10] + nodes[11]);
    const auto plain = gradients(y, asked, {.keep_graph = true, .allow_unused = true});
    const auto recorded = gradients(y, asked, {.create_graph = true, .allow_unused = true});
    y.backward();
    for (std::size_t i = 0; i < asked.size(); ++i) {
      const Tensor expected = asked[i].grad().defined() ? asked[i].grad() : zeros({3, 3});
      CHECK(agree({plain[i], recorded[i]}, {expected, expected}));
    }
  }
}

TEST_CASE("threads can take gradients() of the same weights at once") {
  const Tensor w = variable({4, 4});
  const auto gradient = [&] { return gradients(sum(tanh(linear(w, w))), {w})[0]; };
  Tensor other;
  std::thread thread([&] {
    for (int i = 0; i < 50; ++i) other = gradient();
  });
  Tensor own;
  for (int i = 0; i < 50; ++i) own = gradient();
  thread.join();
  CHECK(agree(own, other, 0));
}

TEST_CASE("create_graph reaches any order, and backward() passes through its result") {
  const Tensor x = trainable(scalar(2));
  Tensor y;
  {
    const HigherOrder scope;
    y = pow(x, 5);
  }
  for (float expected : {80, 160, 240, 240}) {
    const NoGrad no_grad;  // which create_graph overrides
    y = gradients(y, {x}, {.create_graph = true})[0];
    CHECK(y.item() == Approx(expected));
  }
  CHECK(!using_reference() == !detail::reference_by_default());
  y.backward();
  CHECK(x.grad().item() == Approx(120));
}

TEST_CASE("an output_gradient keeps its history, which gives Jacobian-vector products") {
  const HigherOrder scope;
  const Tensor x = variable({3}), w = randn({2, 3}), u = trainable(zeros({2})), v = randn({3});
  const Tensor g = gradients(matmul(w, x), {x}, {.create_graph = true, .output_gradient = u})[0];
  CHECK(agree(gradients(sum(g * v), {u})[0], matmul(w, v)));
}

TEST_CASE("MAML's gradient passes through the inner steps") {
  manual_seed(5);
  const Tensor support = randn({4, 1}), query = randn({4, 1});
  const std::vector<Tensor> start{variable({3, 1}), variable({3}), variable({1, 3})};
  const auto loss = [](const std::vector<Tensor>& w, const Tensor& x) {
    return mse_loss(linear(tanh(linear(x, w[0], w[1])), w[2]), sin(x)).mean();
  };
  const auto after_adapting = [&](bool create_graph) {
    const HigherOrder scope;
    std::vector<Tensor> w = start;
    for (int step = 0; step < 3; ++step) {
      const auto g = gradients(loss(w, support), w, {.create_graph = create_graph});
      for (std::size_t i = 0; i < w.size(); ++i) w[i] = w[i] - 0.1F * g[i];
    }
    return loss(w, query);
  };
  CHECK(check_gradients([&] { return after_adapting(true); }, start));
  CHECK(!check_gradients([&] { return after_adapting(false); }, start));  // first-order MAML
}

TEST_CASE("MAML on a module needs only a second model for the adapted weights") {
  manual_seed(6);
  const TransformerEncoderLayer model(4, 2, 6, {.activation = Activation::gelu}),
      adapted(4, 2, 6, {.activation = Activation::gelu});
  const Tensor support = randn({2, 3, 4}), query = randn({2, 3, 4});
  const auto loss = [](const auto& layer, const Tensor& x) { return mse_loss(layer(x), sin(x)); };
  const auto after_adapting = [&] {
    const HigherOrder scope;
    const std::vector<Tensor> copies = adapted.parameters();
    std::vector<Tensor> w = model.parameters();
    const auto slopes = gradients(loss(model, support), w, {.create_graph = true});
    for (std::size_t i = 0; i < w.size(); ++i) {
      w[i] -= 0.5F * slopes[i];
      copies[i].copy_from(w[i]);
    }
    const Loss outer = loss(adapted, query);
    const auto outer_slopes = gradients(outer, copies);
    Tensor chained = scalar(0);
    for (std::size_t i = 0; i < w.size(); ++i) chained += sum(w[i] * outer_slopes[i]);
    return chained - chained.detach() + outer.item();  // the outer loss, with chained's gradient
  };
  const std::vector<Tensor> all = model.parameters();
  CHECK(check_gradients(after_adapting, {all[0], all.back()}));
}

TEST_CASE("an operation of one's own opts in with a second rule") {
  const Tensor a = variable({3}), b = variable({3});
  const auto product_and_exp = [&] {
    return joined(record_many(
        "product_and_exp", {a.detach() * b.detach(), exp(a.detach())}, {a, b, Tensor()},
        [a = Saved(a), b = Saved(b)](std::span<const Tensor> dy, Gradients& dx) {
          dx[0] += dy[0] * b + dy[1] * exp(a);
          dx[1] += dy[0] * a;
        },
        [](std::span<const Tensor> x, std::span<const Tensor> y, std::span<const Tensor> dy,
           Gradients& dx) {
          dx[0] += dy[0] * x[1] + dy[1] * y[1];
          dx[1] += dy[0] * x[0];
        }));
  };
  CHECK(check_second_derivatives(product_and_exp, {a, b}));
}

TEST_CASE("create_graph names an operation that it cannot differentiate twice, and the remedy") {
  const Tensor x = variable({2, 3});
  const auto twice = [&](const Tensor& y) { gradients(sum(y), {x}, {.create_graph = true}); };
  CHECK_THROWS_WITH(twice(x), mentions("of sum") && mentions(outside_the_scope));
  const Tensor early = tanh(x), unrelated = doubled_with_one_rule(variable({3}));

  const HigherOrder scope;
  CHECK_THROWS_WITH(twice(early), mentions("of tanh") && mentions(outside_the_scope));
  CHECK_THROWS_WITH(twice(doubled_with_one_rule(x)),
                    mentions("of doubled") && mentions("no second rule") && mentions("record()"));
  // Operations that do not lie between the two tensors need no rule.
  CHECK_NOTHROW(twice(x * unrelated));
  CHECK_NOTHROW(gradients(sum(square(early)), {early}, {.create_graph = true}));

  const auto raw = [](const Tensor& /*dy*/, Gradients& dx) { dx[0].target(); };
  CHECK_THROWS_WITH(twice(record("raw", x.clone(), {x}, raw, raw)),
                    mentions("of raw") && mentions("must use dx[i] +="));
  const Tensor squared = square(x);
  x.copy_from(ones({2, 3}));
  CHECK_THROWS_WITH(twice(squared), mentions("of square") && mentions("changed in place"));

  const UseReference fused(false);
  CHECK_THROWS_WITH(twice(LayerNorm(3)(x)), mentions("of layer_norm") && mentions("twin"));
  CHECK(!x.grad().defined());
}

TEST_CASE("gradients() refuses what has no gradient") {
  const Tensor x = variable({3}), unused = variable({2}), frozen = variable({3});
  frozen.set_requires_grad(false);
  CHECK_THROWS_WITH(gradients(x * 2, {x}), mentions("scalar") && mentions("[3]"));
  CHECK_THROWS_WITH(gradients(x * 2, {x}, {.output_gradient = ones({2})}), mentions("[2]"));
  CHECK_THROWS_WITH(gradients(sum(x * frozen), {x, frozen}), mentions("input 1, of shape [3]"));
  CHECK_THROWS_WITH(gradients(sum(x), {x, unused}),
                    mentions("input 1") && mentions("allow_unused"));
  CHECK_THROWS_WITH(gradients(sum(x), {Tensor()}), mentions("gradients: an undefined"));
  CHECK_THROWS_WITH(gradients(Tensor(), {x}), mentions("gradients: an undefined"));
  CHECK_THROWS_WITH(gradients(sum(gradients(sum(x * x), {x})[0]), {x}), mentions("create_graph"));
  CHECK(agree(gradients(sum(x), {unused}, {.allow_unused = true})[0], zeros({2})));
  CHECK(agree(gradients(scalar(1), {x}, {.allow_unused = true})[0], zeros({3})));

  const Tensor zero = trainable(zeros({1}));
  const CheckNan check;
  CHECK_THROWS_WITH(gradients(sum(sqrt(zero) * 0), {zero}), mentions("of sqrt") && mentions("NaN"));
}

TEST_CASE("a long graph of second rules needs no stack") {
  const Tensor x = trainable(scalar(1)), one = scalar(1);
  const HigherOrder scope;
  Tensor y = x * x;
  for (int i = 0; i < 30'000; ++i) y = y * one;
  CHECK(gradients(gradients(y, {x}, {.create_graph = true})[0], {x})[0].item() == 2);
}

TEST_CASE("a parameter that is frozen after the forward pass is passed over") {
  const Tensor w = variable({2, 2});
  const Tensor y = sum(joined(
      {embedding(w, Ids({1})), gather(w, 0, Ids({{0, 1}})), select(w, 0, 0), unbind(w, 0)[0]}));
  w.set_requires_grad(false);
  y.backward();
  CHECK(!w.grad().defined());
}

TEST_CASE("a gradient hook sees the whole gradient of one pass, and may replace it") {
  for (bool on_leaf : {true, false}) {
    CAPTURE(on_leaf);
    const Tensor w = trainable(Tensor({1, 2})), x = on_leaf ? w : w + 0;
    x.retain_grad();
    const Tensor y = sum(x * x + x);
    std::vector<Tensor> seen;
    const auto reader = x.register_hook([&](const Tensor& g) { seen.push_back(g); });
    const auto scaler = x.register_hook([](const Tensor& g) { return g * 10; });
    x.register_hook([](const Tensor& /*g*/) { return Tensor(); });
    y.backward({.keep_graph = true});
    y.backward({.keep_graph = true});
    CHECK(agree(gradients(y, {x, w}, {.keep_graph = true}), {Tensor({30, 50}), Tensor({30, 50})}));
    CHECK(agree(seen, {Tensor({3, 5}), Tensor({3, 5}), Tensor({3, 5})}));
    CHECK(agree({w.grad(), x.grad()}, {Tensor({60, 100}), Tensor({60, 100})}));

    scaler.remove();
    scaler.remove();
    y.backward({.keep_graph = true});
    reader.remove();
    y.backward();
    CHECK(agree(seen.back(), Tensor({3, 5})));
    CHECK(seen.size() == 4);
    CHECK(agree(w.grad(), Tensor({66, 110})));
  }
}

TEST_CASE("gradient hooks on several outputs, on the result, and removed while they run") {
  const Tensor w = trainable(Tensor({1, 2}));
  const std::vector<Tensor> parts = unbind(w, 0);
  parts[1].register_hook([](const Tensor& g) { return -g; });
  const Tensor y = parts[0] + parts[1];
  Tensor::HookHandle once;
  once = y.register_hook([&](const Tensor& g) {
    once.remove();
    return g * 3;
  });
  y.backward({.keep_graph = true});
  y.backward();
  CHECK(agree(w.grad(), Tensor({4, -4})));
  Tensor::HookHandle().remove();
  (w * 2).register_hook([](const Tensor& /*g*/) {}).remove();
}

TEST_CASE("a gradient hook may put a hook on a parameter that the pass has yet to reach") {
  const Tensor w = trainable(scalar(1)), y = w * 2;
  y.register_hook(
      [&](const Tensor& /*g*/) { w.register_hook([](const Tensor& g) { return -g; }); });
  y.backward();
  CHECK(w.grad().item() == -2);
}

TEST_CASE("with create_graph, a hook's result is part of the new graph") {
  const HigherOrder scope;
  const Tensor x = trainable(scalar(3));
  const auto hook = x.register_hook([](const Tensor& g) { return g * g; });
  const Tensor g = gradients(x * x, {x}, {.create_graph = true})[0];  // (2x)²
  hook.remove();
  CHECK(agree({g, gradients(g, {x})[0]}, {scalar(36), scalar(24)}));
}

TEST_CASE("a failing gradient hook leaves no half-summed gradient") {
  CHECK_THROWS_WITH(ones({2}).register_hook([](const Tensor& /*g*/) {}),
                    mentions("register_hook") && mentions("nothing trainable"));
  const Tensor w = variable({2}), h = w * 2;
  w.register_hook([](const Tensor& /*g*/) {});
  const auto wrong = h.register_hook([](const Tensor& /*g*/) { return ones({3}); });
  CHECK_THROWS_WITH(sum(h + w).backward(), mentions("[3]") && mentions("[2]"));
  wrong.remove();
  sum(w).backward();
  CHECK(agree(w.grad(), ones({2})));
}
