#include "models/translation/translator.hpp"

#include <map>
#include <nlohmann/json.hpp>
#include <thread>

#include "autograd/ops.hpp"
#include "datasets/text/text_file.hpp"
#include "models/translation/config_file.hpp"
#include "nn/linear.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/temporary_folder.hpp"

using namespace heed;

namespace {

using Lines = std::vector<std::string>;

const Lines lines = {"the dog sleeps", "", "a cat sees the old dog", " \t", "dog", "猫 </s> sees"};

Translator small_translator(TranslatorConfig config = {}, TokenKind kind = TokenKind::word,
                            const AttentionFactory& attention = {}) {
  config.embedding_size = config.hidden_size = config.feed_forward_size = 8;
  config.tie_embeddings = false;
  Translator translator(config, Tokenizer::train(lines, {.kind = kind}), attention);
  Random random(1);
  for (Tensor& p : translator.model().parameters()) p.copy_from(randn(p.shape(), random) * 0.6F);
  return translator;
}

struct Gated : Attention {
  explicit Gated(int size) : gate(child("gate", Linear(size, size))) {}
  Attended attend(const Tensor& queries, const Memory& memory) const override {
    const Tensor scores = matmul(sigmoid(gate(queries)), memory.keys, {.transpose_b = true});
    const Tensor weights = softmax(scores, memory.visible);
    return {matmul(weights, memory.values), weights};
  }
  Linear gate;
};

}  // namespace

TEST_CASE("a translator gives one line for each line, whatever the batch, and after reloading") {
  const auto architecture = static_cast<Architecture>(GENERATE(range(0, 4)));
  CAPTURE(to_string(architecture));
  const Translator translator = small_translator({.architecture = architecture, .dropout = 0.1F});
  const TemporaryFolder folder;
  translator.save(folder / "new/model");
  manual_seed(5);
  const Translator loaded = Translator::load(folder / "new/model");
  CHECK(default_random().bits() == Random(5).bits());
  CHECK(detail::config_to_json(loaded.config()) == detail::config_to_json(translator.config()));

  for (TranslateOptions options :
       std::vector<TranslateOptions>{{.beam = 1}, {.n_best = 3}, {.sample = true}, {.mbr = 4}}) {
    const auto together = translator.translate(lines, options);
    REQUIRE(together.size() == lines.size());
    for (std::size_t i = 0; i < lines.size(); ++i) {
      CHECK(together[i].text.empty() == (i == 1 || i == 3));
      CHECK(together[i].n_best.size() == (together[i].text.empty() ? 1U : options.n_best));
      CHECK(together[i].n_best[0].text == together[i].text);
      options.first_line = static_cast<int>(i) + 1;
      CHECK(loaded.translate({lines[i]}, options)[0].text == together[i].text);
    }
  }
}

TEST_CASE("a translator scores a given text as its search does") {
  const Translator translator = small_translator();
  const auto translation =
      translator.translate({lines[2]}, {.beam = 30, .n_best = 30, .max_length = 3})[0];
  int compared = 0;
  for (const Candidate& candidate : translation.n_best) {
    if (candidate.text.find_first_of("<>/") != std::string::npos) continue;  // has other spellings
    const auto scores = translator.score({"dog", lines[2]}, {"", candidate.text});
    CHECK(scores[1] == Approx(candidate.log_probability).margin(1e-4));
    ++compared;
  }
  CHECK(compared > 0);
  CHECK_THROWS_WITH(translator.score({"a", "b"}, {"a"}), mentions("2 lines but 1"));
}

TEST_CASE("a model that prefers to end, or to write blanks, still gives one line of text") {
  const auto kind = GENERATE(TokenKind::bpe, TokenKind::character);
  const Translator translator =
      small_translator({.architecture = Architecture::transformer, .pre_norm = true}, kind);
  const Tokenizer& tokenizer = translator.tokenizer();
  std::vector<float> logits(tokenizer.size());
  for (int id = 0; id < tokenizer.size(); ++id) {
    logits[id] = std::ranges::binary_search(tokenizer.blank_tokens(), id) ? 30 : 0;
  }
  logits[end_token] = 60;

  // The decoder's last LayerNorm now always gives ones, so the logits are the output rows' sums.
  std::map<std::string, Tensor> weights;
  for (const NamedTensor& p : translator.model().named_parameters()) weights[p.name] = p.tensor;
  weights.at("decoder.norm.weight").copy_from(zeros({8}));
  weights.at("decoder.norm.bias").copy_from(ones({8}));
  weights.at("output.weight").copy_from(unsqueeze(Tensor(logits), 1) * ones({8}) / 8);
  REQUIRE(translator.score({"dog"}, {""})[0] == Approx(0).margin(1e-4));

  for (const auto& options : std::vector<TranslateOptions>{{.beam = 1}, {}, {.sample = true}}) {
    const std::string text = translator.translate({"dog"}, options)[0].text;
    CHECK(!normalize_text(text).empty());
    CHECK(text.find('\n') == std::string::npos);
  }
}

TEST_CASE("eight threads translate as one does") {
  const auto architecture =
      GENERATE(Architecture::rnn, Architecture::rnn_attention, Architecture::pre_attention,
               Architecture::transformer, Architecture::t5);
  const Translator translator =
      architecture == Architecture::t5
          ? Translator::load(HEED_FIXTURES "/t5-gated")
          : small_translator({.architecture = architecture}, TokenKind::bpe);
  const auto work = [&](int i) {
    Lines results;
    for (const Translation& t :
         translator.translate(lines, {.sample = i % 2 == 1, .max_length = 12, .attention = true})) {
      results.push_back(fmt::format("{} {}", t.text, t.score));
    }
    return results;
  };
  std::vector<Lines> results(8);
  std::vector<std::thread> threads;
  threads.reserve(8);
  for (int i = 0; i < 8; ++i) threads.emplace_back([&, i] { results[i] = work(i); });
  for (std::thread& thread : threads) thread.join();
  for (int i = 0; i < 8; ++i) CHECK(results[i] == work(i));
}

TEST_CASE("long lines translate, and bad ones are named") {
  const auto architecture = static_cast<Architecture>(GENERATE(range(0, 4)));
  const Translator translator = small_translator({.architecture = architecture});
  std::string line;
  for (int i = 0; i < 1024; ++i) line += "dog ";
  CHECK(!translator.translate({"a", line}, {.beam = 2, .max_length = 20})[1].text.empty());
  CHECK_THROWS_WITH(translator.translate({"a", line + line + "a"}, {.first_line = 10}),
                    mentions("line 11 has 2049 tokens"));
  CHECK_THROWS_WITH(translator.translate({"a", "\xff"}), mentions("line 2"));
  CHECK_THROWS_WITH(translator.translate({}, {.batch = 0}), mentions("batch"));
  CHECK_THROWS_WITH(translator.translate({}, {.top_k = 3}), mentions("need sample"));
  CHECK_THROWS_WITH(translator.translate({}, {.n_best = 5, .mbr = 4}), mentions("n_best"));
}

TEST_CASE("a user's attention is searched, reloaded and shown") {
  const AttentionFactory gated = [](int size) { return std::make_unique<Gated>(size); };
  const Translator translator =
      small_translator({.score = AttentionScore::custom}, TokenKind::word, gated);
  const TemporaryFolder folder;
  translator.save(folder / "model");
  CHECK_THROWS_WITH(Translator::load(folder / "model"), mentions("config.json"));

  const TranslateOptions options = {.min_length = 3, .max_length = 3, .attention = true};
  const Translation before = translator.translate({"the dog sleeps"}, options)[0];
  const Translation after =
      Translator::load(folder / "model", gated).translate({"the dog sleeps"}, options)[0];
  CHECK(after.text == before.text);
  REQUIRE(after.attention.size() == 1);
  CHECK(after.attention[0].map.weights == before.alignment.weights);
  CHECK(after.alignment.keys.size() == 4);
  CHECK_THAT(after.alignment.keys[1], mentions("dog"));
  CHECK(after.alignment.queries.size() == 3);
}

TEST_CASE("a damaged model folder is an error that names the file and the key") {
  const TemporaryFolder folder;
  const auto model = folder / "model";
  CHECK_THROWS_WITH(Translator::load(model), mentions("not a model folder"));
  small_translator({}, TokenKind::bpe).save(model);
  small_translator().save(model);  // the older tokenizer's file stays, and must not be read
  CHECK(Translator::load(model).tokenizer().kind() == TokenKind::word);

  const auto good = nlohmann::json::parse(contents_of(model / "config.json"));
  const auto refused = [&](const char* change, const char* cause) {
    nlohmann::json config = good;
    config.merge_patch(nlohmann::json::parse(change));
    folder.write("model/config.json", config.dump());
    CHECK_THROWS_WITH(Translator::load(model), mentions("config.json") && mentions(cause));
  };
  refused(R"({"format_version": 1000, "architecture": "newer"})", "upgrade");
  refused(R"({"format_version": "1"})", "format_version");
  refused(R"({"architecture": "cnn"})", "one of rnn, rnn-attention, pre-attention, transformer");
  refused(R"({"hidden_size": 4294967304})", "hidden_size");
  refused(R"({"hidden_size": 8.5})", "hidden_size");
  refused(R"({"hidden_size": 7})", "hidden_size");
  refused(R"({"encoder_layers": -1})", "encoder_layers");
  refused(R"({"heads": null})", "\"heads\" is missing");
  refused(R"({"dropout": 1})", "dropout");
  refused(R"({"pre_norm": [0]})", "pre_norm");
  refused(R"({"hiden_size": 8})", "hiden_size");
  refused(R"({"vocab_size": 9})", "vocab_size");
  refused(R"({"tokenizer": "other.json"})", "tokenizer");
  refused(R"({"hidden_size": 4096, "encoder_layers": 64})", "model.safetensors has only");
  refused("[]", "JSON object");

  folder.write("model/config.json", "{\"format_version\":");
  CHECK_THROWS_WITH(Translator::load(model), mentions("config.json: not valid JSON"));
  folder.write("model/config.json", good.dump());
  std::filesystem::resize_file(model / "model.safetensors", 3000);
  CHECK_THROWS_WITH(Translator::load(model), mentions("model.safetensors"));
}

TEST_CASE("translate() takes a bare model, and a tokenizer that was saved by itself") {
  const TemporaryFolder folder;
  for (const TokenKind kind : {TokenKind::word, TokenKind::bpe}) {
    const Translator translator = small_translator({.prefix = "a cat"}, kind);
    translator.tokenizer().save(folder / "words");
    const Tokenizer tokenizer = Tokenizer::load(folder / "words");
    const auto expected = translator.translate(lines);
    const auto bare = translate(translator.model(), tokenizer, lines, {.prefix = "a cat"});
    CHECK(texts_of(bare) == texts_of(expected));
    CHECK(bare[0].score == expected[0].score);
    CHECK(translate(translator.model(), tokenizer, lines)[0].score != expected[0].score);
    if (kind == TokenKind::bpe) {
      CHECK_THROWS_WITH(tokenizer.save(folder / "words.json"), mentions("tokenizer.model"));
    }
  }
}
