// recompute() must give the results and gradients of a plain call.

#include <heed/derivatives.hpp>
#include <heed/modules.hpp>

#include "tests/support/second_derivatives.hpp"

using namespace heed;
using namespace heed::testing;

namespace {

// A language model whose output layer is tied to its embedding, and whose first layer runs twice.
struct RecomputedModel : Module {
  Embedding embed = child("embed", Embedding(5, 4));
  std::vector<TransformerEncoderLayer> layers =
      children("layers", 2, [] { return TransformerEncoderLayer(4, 2, 6, {.dropout = 0.3F}); });
  Linear output = child("output", Linear(4, 5, {.weight = embed.weight}));

  Tensor loss(bool each_layer, bool all_together = false) const {
    const Ids ids({{1, 2, 3}, {4, 4, 0}});
    const auto rest = [this, ids, each_layer](const Tensor& embedded) {
      Tensor x = embedded;
      for (int i : {0, 1, 0}) {
        x = each_layer ? recompute(layers[i], x, causal_mask(3, 3))
                       : layers[i](x, causal_mask(3, 3));
      }
      return cross_entropy(output, x, ids).mean();
    };
    const Training training(1);
    const Tensor x = embed(ids);
    return (all_together ? recompute(rest, x) : rest(x)) + mean(dropout(x, 0.5F));
  }
};

}  // namespace

TEST_CASE("recompute gives the same gradients with dropout, tied and frozen weights, and nested") {
  manual_seed(1);
  const RecomputedModel model;
  for (bool frozen : {false, true}) {
    if (frozen) model.embed.freeze();
    std::vector<Tensor> trained = model.parameters();
    std::erase_if(trained, [](const Tensor& p) { return !p.requires_grad(); });
    const auto expected = result_and_gradients([&] { return model.loss(false); }, trained);
    for (int form : {1, 2, 3}) {
      CAPTURE(frozen, form);
      const auto loss = [&] { return model.loss(form % 2 == 1, form >= 2); };
      CHECK(agree(result_and_gradients(loss, trained), expected));
      CHECK(agree(gradients(loss(), trained), gradients(model.loss(false), trained)));
      CHECK(!trained.back().grad().defined());
    }
  }
  CHECK(check_second_derivatives([&] { return model.loss(true, true); },
                                 model.layers[1].parameters()));
}

TEST_CASE("recompute frees the function's graph, and calls it once for each backward pass") {
  const Tensor x = variable({3});
  int calls = 0;
  std::weak_ptr<detail::Node> inside;
  const auto function = [&](const Tensor& v) {
    ++calls;
    const Tensor h = tanh(v);
    inside = detail::Internals::origin(h).node;
    return sum(h * h);
  };
  const Tensor y = recompute(function, x);
  CHECK(inside.expired());
  y.backward({.keep_graph = true});
  y.backward();
  CHECK(calls == 3);
  CHECK(inside.expired());
  CHECK(agree(x.grad(), 2 * gradients(function(x), {x})[0]));
  CHECK(!recompute(function, x.detach()).requires_grad());
  const NoGrad no_grad;
  CHECK(!recompute(function, x).requires_grad());
}

TEST_CASE("recompute takes several results, and finds the tensors that the function captured") {
  const Tensor w = variable({3});
  const auto run = [&](bool recomputed) {
    const Tensor h = sin(w), x = h * w;
    const auto function = [h, &w](const Tensor& v) {
      return std::vector<Tensor>{v * h * w, v, ones({3}), Tensor(), exp(v)};
    };
    const std::vector<Tensor> y = recomputed ? recompute(function, x) : function(x);
    return y[0] * y[1] + y[2];
  };
  CHECK(agree(result_and_gradients([&] { return run(true); }, {w}),
              result_and_gradients([&] { return run(false); }, {w})));
}

TEST_CASE("recompute replays the modes and generators, and disturbs none") {
  const Tensor x = variable({20});
  std::vector<bool> on_twins;
  const auto noisy = [&](const Tensor& v) {
    on_twins.push_back(using_reference());
    return dropout(v, 0.5F) * randn({20});
  };
  Tensor y;
  {
    const UseReference twins;
    const Training training(1);
    const Profile profile;
    y = recompute(noisy, x);
  }
  const UseReference fused(false);
  const Training other(2);
  manual_seed(3);
  sum(y).backward();
  CHECK(agree(x.grad() * x, y));
  CHECK(on_twins == std::vector<bool>{true, true});
  CHECK(!using_reference());
  CHECK(training_random()->bits() == Random(2).bits());
  CHECK(default_random().bits() == Random(3).bits());
}

TEST_CASE("gradient hooks run once under recompute") {
  const Tensor w = trainable(scalar(3)), h = w + 0;
  std::vector<float> seen;
  const auto note = [&](const Tensor& g) { seen.push_back(g.item()); };
  w.register_hook(note);
  h.register_hook(note);
  const Tensor y = recompute([&] {
    const Tensor inner = h * w;
    inner.register_hook([](const Tensor& g) { return g * 10; });
    return inner * 2;
  });
  (y + h).backward();
  CHECK(seen == std::vector<float>{61, 121});
}

TEST_CASE("recorders and output hooks see one forward pass under recompute") {
  manual_seed(2);
  const RecomputedModel model;
  const auto observed = [&](bool recomputed) {
    Tensor loss, kept;
    {
      const AttentionRecorder recorder(model);
      Hooks hooks(model);
      hooks.replace("layers.0.linear1", [](const Tensor& y) { return y * 3; });
      hooks.keep("layers.1.linear2");
      loss = model.loss(recomputed);
      kept = hooks.output("layers.1.linear2");
      CHECK(recorder.calls.size() == 3);
    }
    return gradients(loss, along_with(model.parameters(), {kept}));
  };
  CHECK(agree(observed(true), observed(false)));

  // Those that open after the forward pass see nothing of the replay.
  const std::vector<Tensor> expected = gradients(model.loss(false), model.parameters());
  const Tensor loss = model.loss(true);
  AttentionRecorder recorder(model);
  Hooks hooks(model);
  hooks.keep("layers.1.linear2");
  CHECK(agree(gradients(loss, model.parameters()), expected));
  CHECK(recorder.calls.empty());
  CHECK_THROWS_WITH(hooks.output("layers.1.linear2"), mentions("no output"));
}

TEST_CASE("recompute refuses a function that does not repeat itself") {
  const Tensor w = variable({3});
  Tensor x = randn({3});
  const auto by_reference = [&] { return sum(x * w); };
  Tensor y = recompute(by_reference);
  x = x + 1;
  CHECK_THROWS_WITH(y.backward(), mentions("recompute") && mentions("another result"));

  x = w * 2;
  y = recompute(by_reference);
  x = x.detach();
  CHECK_THROWS_WITH(y.backward(), mentions("recompute") && mentions("other tensors"));

  y = recompute(by_reference);
  CHECK_THROWS_WITH(gradients(y, {w}, {.create_graph = true}),
                    mentions("of recompute") && mentions("HigherOrder"));
  w.copy_from(w + 1e-6F);
  CHECK_THROWS_WITH(y.backward(), mentions("recompute") && mentions("changed in place"));
  CHECK(!w.grad().defined());
}

TEST_CASE("a long chain of recomputed calls needs no stack") {
  const Tensor x = trainable(scalar(1));
  for (bool differentiate : {false, true}) {
    Tensor y = x;
    for (int i = 0; i < 10'000; ++i) y = recompute([](const Tensor& v) { return v + 1; }, y);
    if (differentiate) y.backward();
  }
  CHECK(x.grad().item() == 1);
}
