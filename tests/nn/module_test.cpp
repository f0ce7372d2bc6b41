// Modules, their parameters and the initialisers.

#include <memory>
#include <sstream>

#include "nn/embedding.hpp"
#include "nn/init.hpp"
#include "nn/linear.hpp"
#include "tests/support/tensors.hpp"

using namespace heed;
using namespace heed::testing;

namespace {

struct Tagger : Module {
  Embedding embed;
  std::vector<Linear> layers;
  std::unique_ptr<Linear> spare;  // never used
  Linear output;

  explicit Tagger(bool with_spare = false)
      : embed(child("embed", Embedding(5, 3))),
        layers(children("layers", 2, [] { return Linear(3, 3, {.bias = false}); })),
        spare(child("spare", with_spare ? std::make_unique<Linear>(3, 1) : nullptr)),
        output(child("output", Linear(3, 5, {.weight = embed.weight}))) {}

  Tensor operator()() const {
    return output(layers[1](tanh(layers[0](embed(Ids({3}, {4, 0, 4}))))));
  }
};

struct Builder : Module {
  using Module::child;
  using Module::parameter;
};

std::vector<std::string> names_of(const Module& module) {
  std::vector<std::string> names;
  for (const NamedTensor& parameter : module.named_parameters()) names.push_back(parameter.name);
  return names;
}

std::string line_with(const std::string& text, const std::string& word) {
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    if (line.find(word) != std::string::npos) return line;
  }
  return "";
}

double deviation(const Tensor& x) { return std::sqrt(mean(square(x)).item()); }

}  // namespace

TEST_CASE("parameters have dotted names, and a tied one comes once") {
  const Tagger model;
  CHECK(names_of(model) == std::vector<std::string>{"embed.weight", "layers.0.weight",
                                                    "layers.1.weight", "output.bias"});
  CHECK(model.parameter_count() == 15 + 9 + 9 + 5);
  CHECK(model.output.weight.data() == model.embed.weight.data());
  CHECK(names_of(Tagger(true))[3] == "spare.weight");
  // The tied weight's gradient is the sum from both of its uses.
  CHECK(check_gradients([&] { return model(); }, model));
}

TEST_CASE("a name used twice is an error") {
  Builder module;
  module.parameter("scale", ones({2}));
  module.child("dense", Linear(2, 2));
  CHECK_THROWS_WITH(module.parameter("scale", ones({2})), mentions("scale"));
  CHECK_THROWS_WITH(module.child("scale", Linear(2, 2)), mentions("scale"));
  CHECK_THROWS_WITH(module.child("dense", Linear(2, 2)), mentions("dense"));
  CHECK_THROWS_WITH(module.parameter("dense.weight", ones({2})), mentions("dense"));
  CHECK(names_of(module) == std::vector<std::string>{"scale", "dense.weight", "dense.bias"});
}

TEST_CASE("a module keeps its parameters when it is moved, returned or kept in a growing vector") {
  std::vector<Tagger> models;
  std::vector<Tensor> outputs;
  while (models.size() < 9) {
    models.push_back([] { return Tagger(); }());
    outputs.push_back(models.back()());
  }
  Tagger moved;
  moved = std::move(models[0]);
  CHECK(agree(moved(), outputs[0], 1e-6F));
  CHECK(agree(models[1](), outputs[1], 1e-6F));
  sum(moved()).backward();
  CHECK(moved.parameters()[0].data() == moved.embed.weight.data());
  for (const Tensor& parameter : moved.parameters()) CHECK(parameter.grad().defined());
  for (const Tensor& parameter : models[1].parameters()) CHECK_FALSE(parameter.grad().defined());
}

TEST_CASE("frozen parameters get no gradient") {
  const Tagger model;
  model.layers[1].freeze();
  sum(model()).backward();
  CHECK(model.layers[0].weight.grad().defined());
  CHECK_FALSE(model.layers[1].weight.grad().defined());
  CHECK(check_gradients([&] { return model(); }, model));
  CHECK_THAT(line_with(model.summary(), "layers.1.weight"), mentions("frozen"));

  model.zero_grad();
  CHECK_FALSE(model.layers[0].weight.grad().defined());
  model.freeze();
  CHECK_FALSE(model().requires_grad());
  model.unfreeze();
  sum(model()).backward();
  CHECK(model.layers[1].weight.grad().defined());
}

TEST_CASE("the summary shows shapes, gradient norms and what the loss never reached") {
  const Tagger model(true);
  CHECK_THAT(line_with(model.summary(), "embed.weight"), mentions("[5, 3]"));
  CHECK_THAT(model.summary(), mentions("42") && !mentions("reached"));
  CHECK(fmt::format("{}", model) == model.summary());

  // Three tokens give the bias a gradient of [0, 0, 0, 3 * 7, 3 * 24], whose norm is 75.
  sum(model() * vector_of({0, 0, 0, 7, 24})).backward();
  CHECK_THAT(line_with(model.summary(), "output.bias"), mentions("75") && !mentions("reached"));
  CHECK_THAT(line_with(model.summary(), "spare.weight"), mentions("reached"));
}

TEST_CASE("a module's gradient check names the parameter that is wrong") {
  const Linear layer(3, 2);
  const Tensor x = randn({4, 3});
  const GradientCheck check =
      check_gradients([&] { return linear(x, layer.weight, layer.bias.detach()); }, layer);
  CHECK_FALSE(check);
  CHECK(check.input == "bias");
}

TEST_CASE("a new module that is assigned to a child takes its place") {
  struct Stack : Module {
    std::vector<Linear> layers = children("layers", 2, [] { return Linear(2, 2); });
  } inner;
  struct Outer : Module {
    Stack stack = child("stack", Stack());
  } model;
  inner.layers[1] = Linear(2, 3, {.bias = false});
  model.stack = std::move(inner);
  const std::vector<NamedTensor> named = model.named_parameters();
  REQUIRE(named.size() == 3);
  CHECK(named[2].name == "stack.layers.1.weight");
  CHECK(named[2].tensor.data() == model.stack.layers[1].weight.data());
  CHECK_THROWS_WITH(model.stack.layers[1](ones({5})), mentions("stack.layers.1: "));

  std::swap(model.stack.layers[0], model.stack.layers[1]);  // both keep their names
  CHECK(agree(model.parameters().back(), named[2].tensor));
}

TEST_CASE("initialisers have their stated spread") {
  manual_seed(1);
  const Shape shape{100, 300};
  const Tensor uniform = uniform_init(shape, 0.5F);
  CHECK(max(uniform).item() == Approx(0.5).margin(1e-3));
  CHECK(min(uniform).item() == Approx(-0.5).margin(1e-3));
  CHECK(deviation(normal_init(shape, 3)) == Approx(3).epsilon(0.02));
  CHECK(deviation(xavier_init(shape)) == Approx(std::sqrt(2.0 / 400)).epsilon(0.02));
  CHECK(max(xavier_init(shape)).item() == Approx(std::sqrt(6.0 / 400)).epsilon(0.01));
  CHECK(deviation(kaiming_init(shape)) == Approx(std::sqrt(2.0 / 300)).epsilon(0.02));
  CHECK(deviation(Embedding(100, 300).weight) == Approx(1).epsilon(0.02));

  const Tensor wide = orthogonal_init({20, 33}), tall = orthogonal_init({33, 20});
  const Tensor identity = to_tensor(arange(20) == unsqueeze(arange(20), 1));
  CHECK(agree(matmul(wide, wide, {.transpose_b = true}), identity));
  CHECK(agree(matmul(tall, tall, {.transpose_a = true}), identity));

  const Shape filters{40, 60, 3, 5};
  CHECK(deviation(xavier_init(filters)) == Approx(std::sqrt(2.0 / 1500)).epsilon(0.02));
  CHECK(deviation(kaiming_init(filters)) == Approx(std::sqrt(2.0 / 900)).epsilon(0.02));
  const Tensor columns = reshape(orthogonal_init({33, 4, 5}), {33, 20});
  CHECK(agree(matmul(columns, columns, {.transpose_a = true}), identity));
  CHECK_THROWS_WITH(xavier_init({5}), mentions("[5]"));
}

TEST_CASE("the seed decides a new model's weights") {
  manual_seed(7);
  const Tagger first, second;
  manual_seed(7);
  CHECK(agree(Tagger().parameters(), first.parameters(), 0));
  CHECK_FALSE(agree(second.parameters(), first.parameters()));
}
