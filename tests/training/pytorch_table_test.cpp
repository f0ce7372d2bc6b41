// Runs heed's column of the tables in docs/pytorch.md.

#include <heed/attention.hpp>
#include <heed/derivatives.hpp>
#include <heed/language.hpp>
#include <heed/model_folder.hpp>
#include <heed/modules.hpp>
#include <heed/numpy.hpp>
#include <heed/ops.hpp>
#include <heed/optim.hpp>
#include <set>
#include <sstream>

#include "tests/support/temporary_folder.hpp"
#include "tests/support/tensors.hpp"

namespace pytorch_table {
namespace {

using namespace heed;
using namespace heed::testing;

std::vector<std::string> split_at(const std::string& text, char separator) {
  std::vector<std::string> parts;
  std::istringstream stream(text);
  for (std::string part; std::getline(stream, part, separator);) parts.push_back(part);
  return parts;
}

// The code in the second column of the table under a heading.
std::set<std::string> code_under(const std::string& heading) {
  std::set<std::string> code;
  bool inside = false;
  for (const std::string& line : split_at(contents_of(HEED_SOURCE "/docs/pytorch.md"), '\n')) {
    if (line.starts_with("## ")) inside = line.substr(3) == heading;
    if (!inside || !line.starts_with('|')) continue;
    const std::vector<std::string> parts = split_at(split_at(line, '|')[2], '`');
    for (std::size_t i = 1; i < parts.size(); i += 2) code.insert(parts[i]);
  }
  return code;
}

Tensor as_tensor(const Tensor& x) { return x; }
Tensor as_tensor(const Ids& ids) { return to_tensor(ids); }
Tensor as_tensor(const Mask& mask) { return to_tensor(mask); }
Tensor as_tensor(const Loss& loss) { return loss.mean(); }
Tensor as_tensor(const std::vector<float>& values) { return Tensor(values); }
Tensor as_tensor(double number) { return scalar(static_cast<float>(number)); }

struct NetConfig {
  int first_width = 8;
};

void list_fields(ConfigSchema& field, NetConfig& config) {
  field.architecture("net");
  field("first_width", config.first_width, 1, 64);
}

struct Net : Module {
  Embedding embed = child("embed", Embedding(5, 4));
  std::vector<TransformerEncoderLayer> layers;
  Tensor scale = parameter("scale", ones({4}));
  Linear out = child("out", Linear(4, 5, {.weight = embed.weight}));

  explicit Net(const NetConfig& config = {}) {
    const auto make = [&](int index) {
      return TransformerEncoderLayer(4, 2, config.first_width + index, {.pre_norm = true});
    };
    layers = children("layers", 2, make);
  }

  Tensor operator()(const Ids& tokens) const {
    Tensor x = dropout(embed(tokens), 0.5F);
    for (const auto& layer : layers) x = layer(x, causal_mask(3, 3));
    return out(x * scale);
  }
};

}  // namespace

TEST_CASE("each expression of the table of tensors gives PyTorch's values and gradients") {
  const TensorFile recorded = load_tensors(HEED_FIXTURES "/pytorch_table.safetensors");
  const auto variable_named = [&](const char* name) { return trainable(recorded.at(name)); };
  const Tensor first = variable_named("x"), y = variable_named("y"), m = variable_named("m");
  const Tensor images = variable_named("images"), w = variable_named("w"),
               w2 = variable_named("w2");
  const Ids ids({3, 0, 2});
  const Mask keep({{1, 0, 1, 1}, {0, 1, 1, 0}, {1, 1, 0, 1}});
  Tensor x = first;

  std::set<std::string> run;
  const auto compare = [&](const std::string& code, const Tensor& result) {
    CAPTURE(code);
    run.insert(code);
    CHECK(agree(result, recorded.at(code)));
    if (!result.requires_grad()) {
      CHECK_THROWS(recorded.at("gradients of " + code));
      return;
    }
    result.backward(reshape(cos(arange(result.numel())), result.shape()));
    std::vector<Tensor> found;
    for (const Tensor& variable : {first, y, m, images, w, w2}) {
      found.push_back(variable.grad());
      variable.zero_grad();
    }
    CHECK(agree(joined(found), recorded.at("gradients of " + code)));
    x = first;
  };
#define ROW(...) compare(#__VA_ARGS__, as_tensor(__VA_ARGS__))
  ROW(Tensor({{1, 2}}));
  ROW(Ids({4, 7}));
  ROW(x.rank());
  ROW(x.to_vector());
  ROW(x.at({1, 2, 0}));
  ROW(to_tensor(ids));
  ROW(one_hot(ids, 4));
  ROW(ids + 1);
  ROW(ids % 2);
  ROW(ids < 3);
  ROW(~keep);
  ROW(x * keep);
  ROW(x += y);
  ROW(reshape(x, {6, -1}));
  ROW(permute(x, {2, 0, 1}));
  ROW(select(x, 1, 1));
  ROW(narrow(x, 1, 1, 2));
  ROW(index_select(x, 2, ids));
  ROW(embedding(m, ids));
  ROW(zeros(x.shape()));
  ROW(argmax(-x, 1));
  ROW(count_true(keep));
  ROW(concat({x, y}, 1));
  ROW(stack_along({x, y}, 0));
  ROW(matmul(x, m));
  ROW(matmul(x, y, {.transpose_b = true}));
  ROW(max(x, 1));
  ROW(mean(x, {0, 2}, true));
  ROW(top_k(x, 2).values);
  ROW(top_k(x, 2, 1).indices);
  ROW(where(keep, x, 0));
  ROW(softmax(x, keep));
  ROW(gelu_tanh(x));
  ROW(log(abs(x)));
  ROW(cross_entropy(select(x, 0, 0), ids, {.ignore = 0, .smoothing = 0.1F}));
  ROW(mse_loss(x, y) + 0.1F * sum(square(m)));
  ROW(silu(x));
  ROW(erf(x));
  ROW(rsqrt(exp(x)));
  ROW(pad(x, {1, 2}, 3));
  ROW(flatten(x, 1));
  ROW(flip(x, {0, 1}));
  ROW(tril(m));
  ROW(triu(m, 1));
  ROW(cumsum(x, 1));
  ROW(var(x, 1));
  ROW(var(x, -1, true, 0));
  ROW(sort(x, 1, {.descending = true}).values);
  ROW(einsum("bqd,bkd->bqk", x, y));
  ROW(conv1d(x, w, {}, {.causal = true}));
  ROW(conv2d(images, w2, {}, {.padding = 1}));
  ROW(max_pool2d(images, 3, {.stride = 1}));
  ROW(avg_pool2d(images, 2));
  ROW(tiled_attention(x, y, y, {.causal = true}));
#undef ROW
  CHECK(run == code_under("Tensors"));
}

TEST_CASE("all the code of the other tables is in the tests below") {
  const auto without_spaces = [](std::string text) {
    std::erase_if(text, [](char c) { return c == ' ' || c == '\n'; });
    return text;
  };
  const std::string tests =
      without_spaces(contents_of(HEED_SOURCE "/tests/training/pytorch_table_test.cpp"));
  for (const char* heading : {"Gradients", "Models", "Training and files"}) {
    CHECK(code_under(heading).size() > 10);
    for (const std::string& code : code_under(heading)) {
      CAPTURE(code);
      CHECK(tests.find(without_spaces(code)) != std::string::npos);
    }
  }
}

TEST_CASE("the table of gradients") {
  Tensor w = scalar(2);
  w = trainable(w);
  const Tensor h = w * 3, loss = h * h;
  h.register_hook([](const Tensor& g) { return -g; });
  loss.backward({.keep_graph = true});
  loss.backward();
  CHECK(w.grad().item() == -72);
  CHECK(fmt::format("{:.3f}", loss) == "36.000");
  {
    const Tensor handle = w;
    const NoGrad scope;
    w -= 0.1F * w.grad();
    CHECK(handle.item() == Approx(9.2));
  }

  const auto cube = [](const Tensor& x) {
    return record("cube", elementwise(x, [](float v) { return v * v * v; }), {x},
                  [x = Saved(x)](const Tensor& dy, Gradients& dx) { dx[0] += 3 * dy * square(x); });
  };
  w.copy_from(scalar(2));
  CHECK(check_gradients([&] { return cube(w); }, {w}).passed);
  {
    const Profile profile;
    const Tensor y = cube(w);
    CHECK(profile.rows().at(0).name == "cube");
    CHECK(gradients(y, {w})[0].item() == 12);
    const CheckNan scope;
    CHECK_THROWS_WITH(sqrt(-w), mentions("sqrt"));
  }

  const Linear layer(2, 2);
  const Tensor x = variable({2});
  CHECK(agree(gradients(sum(recompute(layer, x)), {x})[0], sum(layer.weight, 0)));

  const HigherOrder scope;
  const Tensor y = w * w * w;
  CHECK(gradients(gradients(y, {w}, {.create_graph = true})[0], {w})[0].item() == 12);
}

TEST_CASE("the table of models") {
  manual_seed(1);
  const Net model;
  const Ids tokens = pad_tokens({{1, 2, 3}, {4}});
  const Mask real = tokens != 0;
  const Tensor plain = model(tokens), x = randn({2, 3, 4});
  for (const int seed : {1, 2}) {
    const Training scope(seed);
    CHECK_FALSE(agree(model(tokens), plain));
    [&] {
      const Inference scope;
      CHECK(agree(model(tokens), plain));
    }();
  }

  const std::vector<std::string> names = module_names(model);
  CHECK(std::ranges::count(names, "layers.1.linear1") == 1);
  {
    const auto change = [](const Tensor& y) { return y * 0; };
    Hooks hooks(model);
    hooks.keep("embed");
    hooks.replace("embed", change);
    const Tensor changed = model(tokens);
    CHECK(agree(hooks.output("embed"), embedding(model.embed.weight, tokens)));
    CHECK(agree(select(changed, 0, 0), select(changed, 0, 1)));
  }
  model.freeze();
  CHECK_FALSE(model(tokens).requires_grad());

  const LSTM lstm = LSTM(4, 3, {.layers = 2, .bidirectional = true});
  const Tensor second_alone = narrow(narrow(x, 0, 1, 1), 1, 0, 1);
  CHECK(agree(narrow(lstm(x, real).last(), 0, 1, 1), lstm(second_alone).last()));

  const MultiHeadAttention attention(4, 2);
  const Tensor q = randn({2, 1, 4}), k = x.clone(), v = -x;
  CHECK(attention(q, attention.prepare(k, v, real)).weights.at({1, 0, 0, 0}) == Approx(1));

  const Tensor w = model.out.weight;
  w.copy_from(xavier_init(w.shape()));
  CHECK(max(abs(model.embed.weight)).item() <= std::sqrt(6.0F / 9));
  CHECK(var(kaiming_init({200, 50})).item() == Approx(2.0 / 50).epsilon(0.1));
  CHECK(sum(square(orthogonal_init({4, 4}))).item() == Approx(4));

  const Conv2d convolution = Conv2d(3, 8, {3, 5}, {.stride = 2, .padding = {1, 2}});
  CHECK(convolution(ones({1, 3, 6, 10})).shape() == Shape{1, 8, 3, 5});
  const Tensor logits({{0, 100}, {100, 0}});
  CHECK(sample_logits(logits).values() == std::vector{1, 0});
}

TEST_CASE("the table of training") {
  manual_seed(1);
  set_thread_count(1);
  CHECK(thread_count() == 1);
  set_thread_count(0);

  const Net model;
  const std::vector<Tensor> p = model.parameters();
  const auto loss_of = [&](const std::vector<std::vector<int>>& batch) {
    const Ids tokens = pad_tokens(batch);
    return cross_entropy(model(tokens), tokens);
  };
  const std::vector<std::vector<int>> batch = {{1, 2, 3}, {3, 4, 1}};
  CHECK(my_share(batch) == batch);

  // Adam's first step moves each weight by its rate.
  Adam optimizer = Adam(p, {.rate = 0.01F, .beta1 = 0.9F, .beta2 = 0.98F, .epsilon = 1e-9F});
  optimizer.add_group({.parameters = {model.scale}, .rate = 0.1F, .weight_decay = 0});
  optimizer.set_rate(0.02F);
  (100 * loss_of(batch)).backward();
  clip_gradient_norm(p, 1);
  CHECK(gradient_norm(p) == Approx(1).epsilon(1e-3));
  MovingAverage average = MovingAverage(p, 0.99F);
  optimizer.step();
  average.update();
  model.scale.copy_from(zeros({4}));
  average.copy_to_parameters();
  CHECK(agree(abs(model.scale - 1), full({4}, 0.2F), 1e-4F));

  const float before = loss_of(batch).item();
  Muon muon = Muon(p, {.rate = 0.02F});
  TrainingTask task = example_task(batch, loss_of);
  int steps = 0;
  task.after_step = [&](const auto& /*step*/) { ++steps; };
  train(model, muon, task,
        {.steps = 20, .schedule = Schedule{.warmup = 2}, .moving_average = 0.99F});
  CHECK(steps == 20);
  CHECK(loss_of(batch).item() < before);
}

TEST_CASE("the table of files") {
  const TemporaryFolder folder;
  const std::filesystem::path path = folder / "file";
  const Ids tokens({{1, 2, 3}});
  const Net model, other;
  const Tensor x = model(tokens);
  save_weights(model, path);
  copy_weights(model, other);
  CHECK(agree(other(tokens), x, 0));
  model.scale.copy_from(zeros({4}));
  load_weights(model, path);
  CHECK(agree(model(tokens), x, 0));

  struct Part : Module {
    Tensor scale = parameter("scale", zeros({4})), extra = parameter("extra", zeros({1}));
  } const part;
  CHECK(load_matching_weights(part, path).missing == std::vector<std::string>{"extra"});
  CHECK(agree(part.scale, model.scale));

  save_model(folder / "net", model, NetConfig{}, list_fields);
  CHECK(agree(load_model<Net>(folder / "net", list_fields)(tokens), x, 0));
  save_npy(path, x);
  CHECK(agree(load_npy(path).tensor(), x, 0));

  const Generator generator(
      std::make_unique<Llama>(LlamaConfig{.vocab_size = 257, .size = 8, .layers = 1, .heads = 2}),
      Tokenizer::train_byte_level({"a"}, 257));
  CHECK(generator.generate("a", {.max_length = 3, .min_length = 3}).tokens.size() == 3);
  CHECK(Translator::load(HEED_FIXTURES "/format-1/rnn-attention")
            .translate({"the fox", "a dog"})
            .size() == 2);
}

}  // namespace pytorch_table
