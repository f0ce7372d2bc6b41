// Tiny random T5 models of both kinds, against `transformers`: see tests/fixtures/make_t5.py.

#include <nlohmann/json.hpp>

#include "datasets/batching.hpp"
#include "models/decoding/greedy.hpp"
#include "models/translation/translator.hpp"
#include "tests/support/temporary_folder.hpp"
#include "tests/support/tensors.hpp"

using namespace heed;
using namespace heed::testing;

namespace {

const std::filesystem::path t5_fixtures = HEED_FIXTURES;

}  // namespace

TEST_CASE("T5 has the ids, logits, gradients and greedy output of transformers") {
  const auto all = nlohmann::json::parse(contents_of(t5_fixtures / "t5.json"));
  const std::string name = GENERATE("t5-relu", "t5-gated");
  const UseReference twins(GENERATE(false, true));
  CAPTURE(name, using_reference());
  const nlohmann::json& expected = all[name];
  const Translator t5 = Translator::load(t5_fixtures / name);

  std::vector<std::vector<int>> ids;
  for (const auto& text : all["texts"]) {
    ids.push_back(t5.tokenizer().encode(text.get<std::string>()));
  }
  CHECK(ids == expected["ids"].get<std::vector<std::vector<int>>>());

  const std::vector<int> target = t5.tokenizer().encode(all["target"].get<std::string>());
  const Batch batch = make_batch({{ids[0], target}, {ids[1], target}}, {0, 1}, t5_tokens.end);
  const Tensor logits = select(t5.model().logits(batch.source, batch.target), 1, -1);
  CHECK(agree(joined({logits}), Tensor(expected["last_logits"].get<std::vector<float>>())));
  const Loss loss = t5.model().loss(batch.source, batch.target);
  CHECK(loss.item() == Approx(expected["loss"].get<double>()));
  loss.backward();
  CHECK(t5.model().parameters().size() == expected["gradient_norms"].size());
  for (const auto& [part, weight] : t5.model().named_parameters()) {
    CAPTURE(part);
    CHECK(sqrt(sum(square(weight.grad()))).item() ==
          Approx(expected["gradient_norms"].at(part).get<double>()).epsilon(1e-3));
  }

  const auto results = greedy_search(t5.model(), pad_with_end(ids, t5_tokens.end),
                                     {.min_length = 13, .max_length = 13});
  for (std::size_t i = 0; i < ids.size(); ++i) {
    CHECK(results[i].tokens == expected["greedy"][i].get<std::vector<int>>());
  }
}

TEST_CASE("T5 works with every decoding method, a prefix and the viewer, and is saved whole") {
  const Translator t5 = Translator::load(t5_fixtures / GENERATE("t5-relu", "t5-gated"));
  for (TranslateOptions options : {TranslateOptions{.beam = 3}, {.sample = true}, {.mbr = 3}}) {
    options.attention = true;
    const Translation whole = t5.translate({"the dog sees a cat"}, options)[0];
    options.prefix = "the dog";
    const std::vector<Translation> parts = t5.translate({"sees a cat", " "}, options);
    CHECK(!whole.text.empty());
    CHECK(texts_of(parts) == std::vector<std::string>{whole.text, ""});
    CHECK(whole.attention.size() == (3 + 2 + 2) * 2);
    CHECK(whole.alignment.keys.back() == "</s>");
  }
  const TemporaryFolder folder;
  t5.save(folder / "copy");
  CHECK(Translator::load(folder / "copy").score({"a cat"}, {"der Hund"}) ==
        t5.score({"a cat"}, {"der Hund"}));
}

TEST_CASE("T5 opens from shards and tokenizer.json, with an added token, and is saved so") {
  const Translator t5 = Translator::load(t5_fixtures / "t5-version-5");
  const Translator original = Translator::load(t5_fixtures / "t5-relu");
  CHECK(t5.score({"a cat"}, {"der Hund"}) == original.score({"a cat"}, {"der Hund"}));
  const auto results = nlohmann::json::parse(contents_of(t5_fixtures / "t5.json"));
  CHECK(t5.tokenizer().encode("a cat<sep>der Hund") ==
        results["ids_with_added_token"].get<std::vector<int>>());

  // Each save leaves the tokenizer of the model before it, under the other file's name.
  const TemporaryFolder folder;
  for (const Translator* model : {&t5, &original, &t5}) {
    model->save(folder / "");
    CHECK(Translator::load(folder / "").tokenizer().serialize() == model->tokenizer().serialize());
  }
}

TEST_CASE("a Hugging Face folder that heed cannot run is refused by name") {
  const TemporaryFolder folder;
  std::filesystem::copy(t5_fixtures / "t5-relu", folder / "model");
  const auto refused = [&](const char* change, const char* cause) {
    auto config = nlohmann::json::parse(contents_of(t5_fixtures / "t5-relu/config.json"));
    config.merge_patch(nlohmann::json::parse(change));
    folder.write("model/config.json", config.dump());
    CHECK_THROWS_WITH(Translator::load(folder / "model"), mentions(cause));
  };
  refused(R"({"model_type": "mt5"})", "a mt5 model");
  refused(R"({"feed_forward_proj": "gated-silu"})", "gated-silu");
  refused(R"({"eos_token_id": 2})", "eos_token_id");
  refused(R"({"d_model": 8192, "d_ff": 65536})", "has only");
  refused(R"({"vocab_size": 10})", "spiece.model");
  refused(R"({"auto_map": {"AutoModel": "mine.T5"}})", "auto_map");
  refused(R"({"quantization_config": {"load_in_8bit": true}})", "quantization_config");
  folder.write("model/tokenizer_config.json",
               R"({"added_tokens_decoder": {"132": {"content": "<b>"}}})");
  refused("{}", "<b>");
  folder.write("model/added_tokens.json", R"({"<extra_id_0>": 131, "<sep>": 132})");
  refused("{}", "<sep>");
  // spiece.model has no place for an added token, so this file is read instead.
  folder.write(
      "model/tokenizer.json",
      R"({"added_tokens": [{"id": 1, "content": "</s>"}, {"content": "<a>"}], "model": {}})");
  refused("{}", "tokenizer.json");
}

TEST_CASE("a T5 config that would compute something else is refused, and one that agrees is not") {
  const auto load = [](const char* name, const char* change) {
    const TemporaryFolder folder;
    std::filesystem::copy(t5_fixtures / name, folder / "");
    auto config = nlohmann::json::parse(contents_of(folder / "config.json"));
    config.merge_patch(nlohmann::json::parse(change));
    folder.write("config.json", config.dump());
    folder.write("tokenizer.json", R"({"added_tokens": [{"content": "<pad>"}], "model": {}})");
    return Translator::load(folder / "").score({"a cat"}, {"der Hund"})[0];
  };
  const auto refused = [&](const char* name, const char* change, const char* cause) {
    CHECK_THROWS_WITH(load(name, change), mentions("config.json") && mentions(cause));
  };
  refused("t5-relu", R"({"tie_word_embeddings": false, "scale_decoder_outputs": null})",
          "no lm_head.weight");
  refused("t5-gated", R"({"tie_word_embeddings": false, "scale_decoder_outputs": true})",
          "scale_decoder_outputs");
  refused("t5-relu", R"({"dense_act_fn": "gelu_new"})", "dense_act_fn is gelu_new");
  refused("t5-gated", R"({"dense_act_fn": "gelu"})", "dense_act_fn is gelu");
  refused("t5-gated", R"({"dense_act_fn": "silu"})", "dense_act_fn is silu");
  refused("t5-relu", R"({"is_gated_act": true})", "is_gated_act");
  refused("t5-relu", R"({"is_encoder_decoder": false})", "is_encoder_decoder");
  refused("t5-relu", R"({"num_attention_heads": 1, "head_dim": 10})", "head_dim");
  refused("t5-relu", R"({"num_hidden_layers": 1})", "num_hidden_layers");
  CHECK_THROWS_WITH(load("t5-gated", R"({"scale_decoder_outputs": true})"), mentions("ties them"));

  const double gated = load("t5-gated", "{}");
  CHECK(load("t5-gated", R"({"dense_act_fn": "gelu_pytorch_tanh", "hidden_size": 12})") == gated);
  CHECK(load("t5-gated", R"({"tie_word_embeddings": false, "scale_decoder_outputs": null})") ==
        gated);
  // As `transformers` 5 saves a model that is tied and unscaled.
  CHECK(load("t5-relu", R"({"scale_decoder_outputs": false})") != load("t5-relu", "{}"));
}
