// What the causal models compute. The tiny random folders are those of
// tests/fixtures/make_causal.py.

#include <cmath>
#include <filesystem>
#include <string>
#include <vector>

#include "models/pretrained/gpt2.hpp"
#include "models/pretrained/llama.hpp"
#include "nn/cache.hpp"
#include "nn/hooks.hpp"
#include "tests/support/fixture.hpp"

using namespace heed;
using namespace heed::testing;

namespace {

const std::vector<std::string> causal_families = {"llama", "llama-sharded", "mistral",    "qwen2",
                                                  "qwen3", "gpt2",          "gpt2-untied"};
const Ids causal_tokens({{3, 0, 7, 7, 10, 1, 0, 5, 2}, {0, 9, 4, 2, 6, 8, 1, 3, 10}});

std::unique_ptr<CausalModel> tiny_causal_model(const std::string& name) {
  return load_causal_model(HEED_FIXTURES "/causal/" + name);
}

}  // namespace

TEST_CASE("every causal family has the logits, loss and gradients of transformers") {
  const std::string name = GENERATE(from_range(causal_families));
  const UseReference twins(GENERATE(false, true));
  CAPTURE(name, using_reference());
  const Fixture expected("causal/results.safetensors", name);
  REQUIRE(agree(to_tensor(causal_tokens), expected["tokens"], 0));
  const auto model = tiny_causal_model(name);

  CHECK(agree(model->logits(causal_tokens), expected["logits"]));
  const Loss loss = model->loss(causal_tokens);
  CHECK(loss.count == 16);
  CHECK(agree(loss.mean(), expected["loss"]));
  loss.backward();
  CHECK(model->parameters().size() == expected.group("gradient").size());
  for (const auto& [part, weight] : model->named_parameters()) {
    CAPTURE(part);
    const Tensor gradient = expected["gradient/" + part];
    const bool stored_transposed = part.starts_with("transformer.h.") && weight.rank() == 2;
    CHECK(agree(weight.grad(), stored_transposed ? transpose(gradient) : gradient, 3e-5F));
  }
}

TEST_CASE("a causal model gives the same logits from a cache, in pieces of any length") {
  const std::string name = GENERATE(from_range(causal_families));
  CAPTURE(name);
  const auto model = tiny_causal_model(name);
  const Inference inference;
  const Tensor whole = model->logits(causal_tokens);
  for (const std::vector<int>& lengths : {std::vector<int>(9, 1), {5, 1, 3}, {2, 7}}) {
    Cache cache;
    for (const int length : lengths) {
      const int past = cache.length();
      CAPTURE(past, length);
      CHECK(agree(model->logits(narrow(causal_tokens, 1, past, length), {}, &cache),
                  narrow(whole, 1, past, length)));
    }
  }
}

TEST_CASE("each row of a padded batch has the logits and loss that it has alone") {
  const std::string name = GENERATE(from_range(causal_families));
  const int first = GENERATE(0, 7);  // of the second row's two real tokens
  CAPTURE(name, first);
  const auto model = tiny_causal_model(name);
  const Inference inference;
  Mask real = Mask::full({2, 9}, 1);
  for (int t = 0; t < 9; ++t) real[9 + t] = t == first || t == first + 1;
  const Ids long_row = narrow(causal_tokens, 0, 0, 1);
  const Ids short_row = narrow(narrow(causal_tokens, 0, 1, 1), 1, first, 2);

  Cache cache;
  const Tensor logits = model->logits(causal_tokens, real, &cache);
  CHECK(agree(logits, model->logits(causal_tokens, real)));
  CHECK(agree(narrow(logits, 0, 0, 1), model->logits(long_row)));
  CHECK(agree(narrow(narrow(logits, 0, 1, 1), 1, first, 2), model->logits(short_row)));
  const Loss loss = model->loss(causal_tokens, {}, real);
  CHECK(loss.count == 8 + 1);
  CHECK(agree(loss.sum, (model->loss(long_row) + model->loss(short_row)).sum));

  if (first == 0) return;  // generation pads on the left
  const Tensor next = model->logits(Ids({{4}, {4}}), {}, &cache);
  CHECK(agree(narrow(next, 0, 1, 1),
              narrow(model->logits(concat({short_row, Ids({{4}})}, 1)), 1, 2, 1)));
}

TEST_CASE("a causal loss chooses its targets by position, and learns id 0") {
  const auto model = tiny_causal_model("gpt2");
  const Ids tokens({{3, 0, 0, 2}});
  const Tensor log_p = log_softmax(model->logits(tokens));
  const Loss loss = model->loss(tokens, Mask({{1, 0, 1, 1}}));
  CHECK(loss.count == 2);
  CHECK(loss.sum.item() == Approx(-log_p.at({0, 1, 0}) - log_p.at({0, 2, 2})));
  CHECK(model->loss(tokens, Mask({{1, 0, 0, 0}})).count == 0);
  CHECK(model->loss(Ids({{3}})).count == 0);
  CHECK_THROWS_WITH(model->loss(Ids({{3, -1}})), mentions("-1"));
  CHECK_THROWS_WITH(model->loss(tokens, Mask({{1, 1}})), mentions("`learned` has shape"));
}

TEST_CASE("input that a causal model cannot read is refused, and leaves the cache as it was") {
  const auto model = tiny_causal_model(GENERATE("llama", "gpt2"));
  const Inference inference;
  const auto row = [](int length) { return Ids::full({1, length}, 1); };
  CHECK_THROWS_WITH(model->features(row(17)), mentions("context of 16"));
  CHECK(model->loss(row(17)).count == 16);
  CHECK_THROWS_WITH(model->loss(row(18)), mentions("context of 16"));
  CHECK_THROWS_WITH(model->logits(Ids({1, 2})), mentions("[batch, time]"));
  CHECK_THROWS_WITH(model->logits(row(0)), mentions("[batch, time]"));
  CHECK_THROWS_WITH(model->logits(row(2), Mask({{1}})), mentions("`real` has shape"));

  Cache cache;
  model->logits(row(10), {}, &cache);
  CHECK_THROWS_WITH(model->logits(row(7), {}, &cache), mentions("after the cache's 10"));
  CHECK_THROWS_WITH(model->logits(Ids({{11}}), {}, &cache), mentions("11"));
  CHECK(agree(model->logits(row(6), {}, &cache), narrow(model->logits(row(16)), 1, 10, 6)));
}

TEST_CASE("new causal models start near a uniform guess, and have the gradients of their losses") {
  const detail::Scoped<Random> seeded(default_random(), Random(5));
  const Llama llama({.vocab_size = 11,
                     .size = 4,
                     .layers = 1,
                     .heads = 2,
                     .key_value_heads = 1,
                     .feed_forward_size = 3,
                     .norm_epsilon = 0.1F,
                     .dropout = 0.5F});
  const Gpt2 gpt2({.vocab_size = 11,
                   .size = 4,
                   .layers = 1,
                   .heads = 2,
                   .feed_forward_size = 3,
                   .context = 9,
                   .norm_epsilon = 0.1F,
                   .dropout = 0.5F});
  for (const CausalModel* model : std::vector<const CausalModel*>{&llama, &gpt2}) {
    const auto loss = [&] { return model->loss(causal_tokens).mean(); };
    const float plain = loss().item();
    CHECK(plain == Approx(std::log(11.0)).margin(0.05));
    CHECK(check_gradients(loss, *model));
    const Training training(1);
    CHECK(loss().item() != plain);
  }
}

TEST_CASE("a causal model's parameters are counted without building it") {
  using Variant = LlamaConfig::Variant;
  Random random(3);
  for (int trial = 0; trial < 16; ++trial) {
    const auto pick = [&](int count) { return 1 + random.below(count); };
    const auto variant = static_cast<Variant>(trial % 4);
    const LlamaConfig llama{
        .vocab_size = pick(9),
        .size = 8 * pick(2),
        .layers = pick(3),
        .heads = 4,
        .key_value_heads = random.below(3),
        .head_size = 2 * random.below(3),
        .feed_forward_size = random.below(4),
        .tie_embeddings = pick(2) == 1,
        .variant = variant,
        .attention_bias = trial < 8 && (variant == Variant::llama || variant == Variant::qwen3)};
    CHECK(Llama(llama).parameter_count() == detail::parameter_count(llama));
    const Gpt2Config gpt2{.vocab_size = pick(9),
                          .size = 4 * pick(2),
                          .layers = pick(3),
                          .feed_forward_size = random.below(4),
                          .context = pick(9),
                          .tie_embeddings = pick(2) == 1};
    CHECK(Gpt2(gpt2).parameter_count() == detail::parameter_count(gpt2));
  }
}

TEST_CASE("a causal config that cannot be built or saved is refused by name") {
  CHECK_THROWS_WITH(Llama(LlamaConfig{}), mentions("vocab_size"));
  CHECK_THROWS_WITH(Llama({.vocab_size = 5, .heads = 3}), mentions("3 heads"));
  CHECK_THROWS_WITH(Llama({.vocab_size = 5, .key_value_heads = 3}), mentions("key/value heads"));
  CHECK_THROWS_WITH(Llama({.vocab_size = 5, .size = 12}), mentions("even head size"));
  CHECK_THROWS_WITH(Llama({.vocab_size = 5, .dropout = NAN}), mentions("dropout"));
  CHECK_THROWS_WITH(Llama({.vocab_size = 5, .window = 8}), mentions("mistral"));
  CHECK_THROWS_WITH(Gpt2({.vocab_size = 5, .context = 0}), mentions("context"));
  // 5 TB of weights.
  CHECK_THROWS_WITH(Llama({.vocab_size = 5,
                           .size = 8192,
                           .layers = 128,
                           .heads = 256,
                           .head_size = 1024,
                           .feed_forward_size = 65536}),
                    mentions("out of memory"));
}

TEST_CASE("every module of a causal model can be hooked") {
  const auto model = tiny_causal_model(GENERATE("qwen3", "gpt2"));
  const Inference inference;
  const Tensor plain = model->logits(causal_tokens);
  for (const std::string& name : module_names(*model)) {
    CAPTURE(name);
    Hooks hooks(*model);
    hooks.replace(name, [](const Tensor& y) { return y * 0; });
    CHECK(!agree(model->logits(causal_tokens), plain));
  }
}
