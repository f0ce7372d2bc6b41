// Modules by name: hooks on their outputs, and their names in errors.

#include "nn/hooks.hpp"

#include <thread>

#include "autograd/recompute.hpp"
#include "nn/additive_attention.hpp"
#include "nn/dot_attention.hpp"
#include "nn/losses.hpp"
#include "nn/recurrent.hpp"
#include "nn/transformer_layers.hpp"
#include "tests/support/tensors.hpp"

using namespace heed;
using namespace heed::testing;

namespace {

using HookNames = std::vector<std::string>;

Tensor zeroed_output(const Tensor& y) { return y * 0; }

// It knows nothing of call().
struct PlainStack : Module {
  std::vector<Linear> layers =
      children("layers", 2, [](int i) { return Linear(3 + i, 4 + i); });  // 3 -> 4 -> 5
  Tensor operator()(const Tensor& x) const { return layers[1](tanh(layers[0](x))); }
};

template <class Inner>
struct Holding : Module {
  explicit Holding(Inner module) : inner(child("inner", std::move(module))) {}
  Inner inner;
};

// Its operator() wraps another that goes through call().
struct DoubledLinear : Linear {
  DoubledLinear() : Linear(3, 3) { add_hook_point("single"); }
  Tensor operator()(const Tensor& x) const {
    return call([&] { return 2 * hook_point("single", Linear::operator()(x)); });
  }
};

struct AttentionWithoutPoint : Attention {
  Attended attend(const Tensor& queries, const Memory& memory) const override {
    const Tensor weights = softmax(matmul(queries, memory.keys, {.transpose_b = true}));
    return {matmul(weights, memory.values), weights};
  }
};

Tensor parameter_named(const Module& module, const std::string& name) {
  const std::vector<NamedTensor> all = module.named_parameters();
  const auto found = std::ranges::find(all, name, &NamedTensor::name);
  REQUIRE(found != all.end());
  return found->tensor;
}

}  // namespace

TEST_CASE("children passes an index to a function that takes one") {
  struct Lists : Module {
    int made = 0;
    std::vector<Linear> indexed = children("a", 2, [](int i) { return Linear(1, i + 1); });
    std::vector<Linear> generic = children("b", 2, [](auto i) { return Linear(1, i + 3); });
    std::vector<Linear> plain = children("c", 2, [this] { return Linear(1, ++made); });
    std::vector<Linear> either =
        children("d", 1, [](auto... i) { return Linear(1, 7 + sizeof...(i)); });
    std::vector<Linear> counting = children("e", 2, [n = 4]() mutable { return Linear(1, ++n); });
  };
  const Lists lists;
  CHECK(lists.indexed[1].weight.size(0) == 2);
  CHECK(lists.generic[1].weight.size(0) == 4);
  CHECK(lists.plain[1].weight.size(0) == 2);
  CHECK(lists.either[0].weight.size(0) == 7);
  CHECK(lists.counting[1].weight.size(0) == 6);
}

TEST_CASE("module_names lists children and hook points") {
  CHECK(module_names(Holding(PlainStack())) ==
        HookNames{"inner", "inner.layers.0", "inner.layers.1"});
  CHECK(module_names(TransformerEncoderLayer(4, 2, 6)) ==
        HookNames{"self_attn", "self_attn.weights", "self_attn.heads", "linear1", "linear2",
                  "norm1", "norm2"});
  CHECK(module_names(LSTM(2, 2)) == HookNames{"hidden", "cell"});
  CHECK(module_names(Linear(2, 2)).empty());
}

TEST_CASE("hooks read and replace outputs, in order, until their scope ends") {
  const PlainStack model;
  const Tensor x = randn({2, 3}), first = model.layers[0](x), plain = model(x);
  {
    Hooks outer(model);
    outer.keep("layers.0");
    outer.replace("layers.0", [](const Tensor& y) { return y + 1; });
    CHECK(agree(model(x), model.layers[1](tanh(first + 1))));
    CHECK(agree(outer.output("layers.0"), first));
    {
      Hooks inner(model);
      inner.replace("layers.0", [](const Tensor& y) { return y * 3; });
      inner.keep("layers.0");
      CHECK(agree(model(x), model.layers[1](tanh((first + 1) * 3))));
      CHECK(agree(inner.output("layers.0"), (first + 1) * 3));
      CHECK(check_gradients([&] { return sum(model(x)); }, model));
    }
    CHECK_THROWS_WITH(outer.output("layers.0"), mentions("use outputs()"));

    Tensor on_another_thread;
    std::thread([&] { on_another_thread = model(x); }).join();
    CHECK(agree(on_another_thread, plain, 0));
  }
  CHECK(agree(model(x), plain, 0));
}

TEST_CASE("a hook can patch in the output for another input") {
  const PlainStack model;
  const Tensor clean = randn({2, 3}), corrupt = randn({2, 3}), expected = model(clean);
  Hooks hooks(model);
  hooks.replace("layers.0", [&](const Tensor&) { return model.layers[0](clean); });
  CHECK(agree(model(corrupt), expected, 0));
}

TEST_CASE("a module's own call and hook point are hooked once") {
  const Holding model{DoubledLinear()};
  const Tensor x = randn({2, 3}), single = linear(x, model.inner.weight, model.inner.bias);
  Hooks hooks(model);
  hooks.replace("inner", [](const Tensor& y) { return y + 1; });
  hooks.replace("inner.single", [](const Tensor& y) { return -y; });
  CHECK(agree(model.inner(x), 1 - 2 * single));
}

TEST_CASE("zeroing a head is zeroing its columns of the output projection") {
  const MultiHeadAttention attention(6, 3);
  const Tensor x = randn({2, 4, 6});
  const auto context = [&] { return attention(x, attention.prepare(x)).context; };
  const Tensor intact = context();
  std::vector<Tensor> ablated;
  for (const bool reference : {false, true}) {
    const UseReference twins(reference);
    Hooks hooks(attention);
    hooks.replace("heads", [](const Tensor& y) {
      return y * reshape(vector_of({1, 0, 1}), {3, 1});
    });
    ablated.push_back(context());
  }
  {
    Hooks hooks(attention);
    hooks.replace("weights", [](const Tensor& w) {
      return w * reshape(vector_of({1, 0, 1}), {3, 1, 1});
    });
    ablated.push_back(context());
  }
  Tensor projection = parameter_named(attention, "out_proj.weight");
  projection.copy_from(projection.detach() * vector_of({1, 1, 0, 0, 1, 1}));
  for (const Tensor& result : ablated) CHECK(agree(result, context()));
  CHECK(!agree(intact, context()));
}

TEST_CASE("hooked attention weights get the gradient that reaches them through the context") {
  const Tensor queries = variable({2, 3, 4}), values = randn({2, 5, 4}), dy = randn({2, 3, 4});
  const auto check = [&](const Attention& attention) {
    Hooks hooks(attention);
    hooks.keep("weights");
    const Attended found = attention(queries, attention.prepare(values));
    const Tensor weights = hooks.output("weights");
    weights.retain_grad();
    found.context.backward(dy);
    CHECK(agree(reshape(weights, {2, 3, 5}), found.weights));
    CHECK(agree(reshape(weights.grad(), {2, 3, 5}), matmul(dy, values, {.transpose_b = true})));
  };
  check(ScaledDotAttention());
  check(AdditiveAttention(4, 4, 3));
}

TEST_CASE("a fused path gives way to a hook on the layer that it would skip") {
  const UseReference fused(false);
  const AdditiveAttention attention(4, 4, 3);
  const Linear output(4, 5);
  const Tensor x = randn({2, 5, 4});
  Hooks in_attention(attention), in_output(output);
  in_attention.replace("score", zeroed_output);
  in_output.replace("", zeroed_output);
  CHECK(agree(attention(x, attention.prepare(x)).weights, ones({2, 5, 5}) / 5));
  CHECK(cross_entropy(output, x, random_ids({2, 5}, 5)).item() == Approx(std::log(5.0)));
}

TEST_CASE("a recurrent layer's outputs and final states are hooked separately") {
  const LSTM lstm(3, 2);
  const LSTMCell cell(3, 2);
  const Tensor x = randn({2, 4, 3});
  const RecurrentOutput plain = lstm(x);
  const RecurrentState step = cell(select(x, 1, 0));
  Hooks hooks(lstm), cell_hooks(cell);
  for (const auto& [name, shift] : {std::pair("", 1.0F), {"hidden", 2.0F}, {"cell", 3.0F}}) {
    const auto shifted = [by = shift](const Tensor& y) { return y + by; };
    hooks.replace(name, shifted);
    if (shift != 2) cell_hooks.replace(name, shifted);
  }
  const RecurrentOutput changed = lstm(x);
  CHECK(agree({changed.outputs, changed.state.hidden, changed.state.cell},
              {plain.outputs + 1, plain.state.hidden + 2, plain.state.cell + 3}));
  const RecurrentState next = cell(select(x, 1, 0));
  CHECK(agree(next.hidden, step.hidden + 1));
  CHECK(agree(next.cell, step.cell + 3));
}

TEST_CASE("recompute keeps to the hooks that were open in the forward pass") {
  const PlainStack model;
  const Tensor x = randn({2, 3});
  const auto hooked = [&](bool checkpoint) {
    Hooks hooks(model);
    hooks.replace("layers.0", [](const Tensor& y) { return 3 * y; });
    return checkpoint ? recompute(model, x) : model(x);
  };
  CHECK(agree(result_and_gradients([&] { return hooked(true); }, model.parameters()),
              result_and_gradients([&] { return hooked(false); }, model.parameters())));

  const std::vector<Tensor> plain =
      result_and_gradients([&] { return model(x); }, model.parameters());
  const Tensor y = recompute(model, x);
  Hooks opened_later(model);
  opened_later.replace("layers.0", zeroed_output);
  CHECK(!agree(model(x), y));
  CHECK(agree(result_and_gradients([&] { return Tensor(y); }, model.parameters()), plain));
}

TEST_CASE("a hook that cannot act is an error") {
  const Holding model{PlainStack()};
  const Tensor x = randn({2, 3});
  const auto run_with = [&](const std::string& name,
                            const std::function<Tensor(const Tensor&)>& change) {
    Hooks hooks(model);
    hooks.replace(name, change);
    model.inner(x);
  };
  CHECK_THROWS_WITH(
      run_with("inner.layer.1", zeroed_output),
      mentions("no module \"inner.layer.1\"; the nearest names are \"inner.layers.1\""));
  CHECK_THROWS_WITH(run_with("layers.1", zeroed_output), mentions("are \"inner.layers.1\""));
  CHECK_THROWS_WITH(run_with("inner", zeroed_output), mentions("does not go through call()"));
  CHECK_THROWS_WITH(run_with("inner.layers.0", [](const Tensor& y) { return sum(y, 0); }),
                    mentions("has shape [4], but the output has shape [2, 4]"));
  CHECK_THROWS_WITH(run_with("inner.layers.0", [](const Tensor&) { return Tensor(); }),
                    mentions("undefined"));
  CHECK_THROWS_WITH(run_with("inner.layers.0", nullptr), mentions("is empty"));

  Hooks hooks(model);
  hooks.keep("inner");
  model.inner(x);
  CHECK_THROWS_WITH(hooks.outputs("inner"), mentions("gave no output"));
  CHECK_THROWS_WITH(hooks.outputs("inner.layers.0"), mentions("was not kept"));

  const AttentionWithoutPoint attention;
  Hooks in_attention(attention);
  in_attention.replace("weights", zeroed_output);
  CHECK_THROWS_WITH(attention(x, attention.prepare(randn({2, 4, 3}))),
                    mentions("hook_point(\"weights\")"));
}

TEST_CASE("an error names the innermost layer, once") {
  const auto message_of = [](const std::function<void()>& run) -> std::string {
    try {
      run();
    } catch (const Error& error) {
      return error.what();
    }
    return "no error";
  };
  const Tensor wrong = zeros({2, 4, 7});
  const std::string alone = message_of([&] { Linear(3, 4)(wrong); });
  CHECK(alone.starts_with("linear: "));
  CHECK(message_of([&] { PlainStack()(wrong); }) == "layers.0: " + alone);
  CHECK(message_of([&] { Holding(PlainStack()).inner(wrong); }) == "inner.layers.0: " + alone);

  const Holding encoder{TransformerEncoderLayer(4, 2, 6, {.pre_norm = true})};
  CHECK(message_of([&] { encoder.inner(wrong); }).starts_with("inner.norm1: LayerNorm: "));
  const Holding decoder{TransformerDecoderLayer(4, 2, 6)};
  CHECK(message_of([&] { decoder.inner.prepare(wrong); }).starts_with("inner.multihead_attn: "));
  const Holding output{Linear(3, 4)};
  CHECK(message_of([&] {
          cross_entropy(output.inner, wrong, Ids::full({2, 4}, 1));
        }).starts_with("inner: "));

  // A layer that has outlived its model has no name.
  const Linear orphan = std::move(Holding(Linear(3, 4)).inner);
  CHECK(message_of([&] { orphan(wrong); }) == alone);
}

TEST_CASE("an error of a type of one's own passes through a layer as it is") {
  struct OwnError : Error {
    using Error::Error;
  };
  struct Thrower : Module {
    Tensor operator()() const {
      return call([]() -> Tensor { throw OwnError("mine"); });
    }
  };
  CHECK_THROWS_AS(Holding(Thrower()).inner(), OwnError);
}
