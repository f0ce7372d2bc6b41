// Generator: text in and out, folders, attention and perplexity.

#include "models/causal/generator.hpp"

#include <cmath>
#include <filesystem>
#include <numbers>
#include <string>
#include <vector>

#include "datasets/text/unicode.hpp"
#include "models/causal/perplexity.hpp"
#include "models/causal/text_stream.hpp"
#include "nn/attention.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/language_models.hpp"
#include "tests/support/temporary_folder.hpp"

using namespace heed;
using namespace heed::testing;

namespace {

using Ending = Generation::Ending;
using StreamedPieces = std::vector<std::string>;

StreamedPieces pieces_streamed(const Generator& generator, GeneratorOptions options,
                               Ending ending) {
  StreamedPieces pieces;
  std::string joined;
  options.on_text = [&](std::string_view piece) {
    pieces.emplace_back(piece);
    joined += piece;
  };
  const Generation generation = generator.generate("?", options);
  CHECK(generation.text == joined);
  CHECK(generation.ending == ending);
  return pieces;
}

}  // namespace

TEST_CASE("a character that spans three tokens is streamed whole") {
  const Generator generator = reciter("a猫b");
  CHECK(pieces_streamed(generator, {}, Ending::end_token) == StreamedPieces{"a", "猫", "b"});
  CHECK(pieces_streamed(generator, {.max_length = 3}, Ending::max_length) ==
        StreamedPieces{"a", "\uFFFD\uFFFD"});
  CHECK(pieces_streamed(generator, {.beam = 2}, Ending::end_token) == StreamedPieces{"a猫b"});
  CHECK(pieces_streamed(generator, {.mbr = 3}, Ending::end_token) == StreamedPieces{"a猫b"});
}

TEST_CASE("a stop string is held back while it might match, across tokens") {
  const Generator generator = reciter("abcdef");
  CHECK(pieces_streamed(generator, {.stop = {"bcx", "def"}}, Ending::stop_string) ==
        StreamedPieces{"a", "bc"});
  CHECK(pieces_streamed(generator, {.stop = {"efg"}}, Ending::end_token) ==
        StreamedPieces{"a", "b", "c", "d", "ef"});
  CHECK(pieces_streamed(generator, {.stop = {"cd"}, .beam = 2}, Ending::stop_string) ==
        StreamedPieces{"ab"});
  CHECK(generator.generate("?", {.stop = {"cd"}}).tokens.size() == 4);
  CHECK(generator.generate("a", {.stop = {"ab"}}).text == "bcdef");  // the prompt takes no part
  CHECK(generator.generate("?", {.stop_tokens = generator.tokenizer().encode("c")}).text == "ab");
  CHECK_THROWS_WITH(generator.generate("?", {.stop = {""}}), mentions("stop string"));
}

TEST_CASE("any bytes, cut anywhere, stream as valid text that adds up to the whole") {
  Random random(5);
  const std::vector<std::string> parts = {"a",  "b",        "\xE7", "\x8C", "\xAB",
                                          "猫", "\xF0\x9F", "😀",    "\xFF"};
  for (int trial = 0; trial < 300; ++trial) {
    const std::string stop = trial % 2 == 0 ? "a猫b" : "aab";
    detail::TextStream stream({stop});
    std::string bytes, joined;
    while (bytes.size() < 40) bytes += parts[random.bits() % parts.size()];
    for (std::size_t first = 0, count = 0; first < bytes.size(); first += count) {
      count = random.bits() % 4;
      const std::string piece = stream.add(bytes.substr(first, count));
      REQUIRE(detail::is_utf8(piece));
      joined += piece;
    }
    joined += stream.finish();
    REQUIRE(joined == detail::to_utf8(detail::code_points(bytes.substr(0, bytes.find(stop)))));
  }
}

TEST_CASE("a generator reads and writes id 0 as ordinary text") {
  const Tokenizer tokenizer = Tokenizer::train_byte_level({"a"}, 256, {});
  const std::string zero = tokenizer.bytes_of(0);
  const Generator generator = reciter("a" + zero + "b", "a", 256, tokenizer);
  CHECK(generator.generate(zero, {.max_length = 3}).text == "ba" + zero);
  CHECK(generator.generate(zero, {.max_length = 3, .beam = 2}).text == "ba" + zero);
  CHECK_THROWS_WITH(generator.generate(""), mentions("no start token"));
}

TEST_CASE("generation stops at the context, or when it is interrupted, and says which") {
  const Generator generator = reciter("abc", "a", 8);
  const Generation full = generator.generate("?????");
  CHECK(full.text == "abca");
  CHECK(full.ending == Ending::context);
  CHECK_THROWS_WITH(generator.generate("?????????"),
                    mentions("9 tokens, and the model's context is 8"));
  CHECK_THROWS_WITH(generator.generate(std::string(1000, '?')), mentions("1000 bytes"));
  CHECK_THROWS_WITH(generator.generate("\xFF"), mentions("not UTF-8"));

  for (const int beam : {0, 3}) {
    for (const int patience : {0, 2}) {
      int asked = 0;
      const Generation stopped = generator.generate(
          "?", {.beam = beam, .interrupted = [&] { return asked++ >= patience; }});
      CHECK(stopped.ending == Ending::interrupted);
      CHECK(stopped.text == std::string("ab").substr(0, patience));
    }
  }
}

TEST_CASE("each text of a batch gives what it gives alone, even when sampled") {
  const Generator generator(random_llama(259 + 61, 64), chat_bytes());  // some ids have no token
  const std::vector<std::string> texts = {"nine byte", "ab", "<|im_start|>", "four", "x"};
  const GeneratorOptions options = {.temperature = 1, .max_length = 8, .seed = 3, .batch = 3};
  const std::vector<Generation> together = generator.generate_batch(texts, options);
  for (std::size_t i = 0; i < texts.size(); ++i) {
    CHECK(together[i].tokens == generator.generate(texts[i], options).tokens);
  }
  CHECK(together[2].prompt_tokens == std::vector<int>{1});
  CHECK(together[0].tokens !=
        generator.generate(texts[0], {.temperature = 1, .max_length = 8, .seed = 4}).tokens);
}

TEST_CASE("options overrule a folder's decoding settings, which overrule heed's") {
  const auto chosen = [](const GeneratorOptions& options, const DecodingSettings& config) {
    const GeneratorOptions s = detail::settled(options, config);
    return fmt::format("{:.1f} {} {:.1f}", s.temperature.value_or(-1), s.top_k.value_or(-1),
                       s.top_p.value_or(-1));
  };
  CHECK(chosen({}, {}) == "0.7 0 0.9");
  CHECK(chosen({.temperature = 1}, {}) == "1.0 0 1.0");
  CHECK(chosen({.top_k = 5}, {.temperature = 0.6F, .top_k = 20}) == "0.6 5 1.0");
  CHECK(chosen({}, {.temperature = 0}) == "0.0 0 1.0");
  CHECK(chosen({.top_p = 0.5F}, {.temperature = 0}) == "1.0 0 0.5");
}

TEST_CASE("NaN logits are an error in greedy generation too") {
  const Generator generator = reciter("ab");
  const Tensor weight = generator.model().output().weight;
  weight.copy_from(full(weight.shape(), NAN));
  CHECK_THROWS_WITH(generator.generate("?", {.temperature = 0}), mentions("NaN"));
  CHECK_THROWS_WITH(generator.generate("?"), mentions("NaN"));
}

TEST_CASE("a generator's folder keeps its tokens, template and settings") {
  const TemporaryFolder folder;
  Generator saved(random_llama(259, 64), chat_bytes(),
                  {"qwen2.5", {.temperature = 0.6F, .repetition_penalty = 1.1F, .max_length = 9}});
  saved.model().token_ids = {.start = 0, .end = {2, 0}, .pad = 2};
  saved.save(folder / "m");
  const Generator loaded = Generator::load(folder / "m");
  CHECK(loaded.model().token_ids.end == std::vector<int>{2, 0});
  CHECK(loaded.config().defaults.temperature == 0.6F);
  CHECK_THAT(loaded.config().chat_template, mentions("You are Qwen"));
  CHECK(loaded.generate("").prompt_tokens == std::vector<int>{0});
  CHECK(loaded.generate("hello").tokens == saved.generate("hello").tokens);

  Generator(random_llama(259, 64), chat_bytes()).save(folder / "m");
  CHECK(Generator::load(folder / "m").config().chat_template.empty());

  folder.write("tokenizer_config.json", "mine");
  CHECK_THROWS_WITH(saved.save(folder / ""), mentions("would replace tokenizer_config.json"));
  CHECK(contents_of(folder / "tokenizer_config.json") == "mine");
  CHECK(!std::filesystem::exists(folder / "config.json"));
}

TEST_CASE("a generator's settings are read in the forms that folders have them") {
  const TemporaryFolder folder;
  Generator(random_llama(259, 64), chat_bytes()).save(folder / "");
  const auto load = [&](const std::string& generation, const std::string& tokenizer) {
    folder.write("generation_config.json", generation);
    folder.write("tokenizer_config.json", tokenizer);
    return Generator::load(folder / "");
  };
  const std::string named = R"({"eos_token": {"content": "<|im_end|>"}, "bos_token": null,
      "chat_template": [{"name": "tools", "template": "a"}, {"name": "default", "template": "b"}]})";
  const Generator first = load(R"({"do_sample": false, "temperature": 0.6})", named);
  CHECK(first.model().token_ids.end == std::vector<int>{2});
  CHECK(first.config().chat_template == "b");
  CHECK(first.config().defaults.temperature == 0.0F);
  folder.write("chat_template.jinja", "c");
  const Generator second = load(R"({"eos_token_id": [0, 1], "do_sample": true})", named);
  CHECK(second.model().token_ids.end == std::vector<int>{0, 1});
  CHECK(second.config().chat_template == "c");
  CHECK(second.config().defaults.top_k == 50);

  CHECK_THROWS_WITH(load(R"({"eos_token_id": "2"})", "{}"),
                    mentions("\"eos_token_id\" must be an integer"));
  CHECK_THROWS_WITH(load(R"({"top_p": 2})", "{}"), mentions("generation_config.json: top_p"));
  CHECK_THROWS_WITH(load("{", "{}"), mentions("generation_config.json is not valid JSON"));
  CHECK_THROWS_WITH(load("{}", R"({"eos_token": "</s>"})"), mentions("different models"));
}

TEST_CASE("a tokenizer that does not fit its causal model is refused") {
  CHECK_THROWS_WITH(Generator(random_llama(258, 8), chat_bytes()),
                    mentions("259 tokens, and the model has 258"));
  const TemporaryFolder folder;
  random_llama(2000, 8)->save(folder / "");
  chat_bytes().save(folder / "tokenizer.json");
  CHECK_THROWS_WITH(Generator::load(folder / ""), mentions("does not fit"));
  Generator(random_llama(259, 8), chat_bytes()).save(folder / "");
  Tokenizer::train_byte_level({"a"}, 259, {"<a>", "<b>", "<c>"}).save(folder / "tokenizer.json");
  CHECK_THROWS_WITH(Generator::load(folder / ""),
                    mentions("not the tokenizer that the model was saved with"));
}

TEST_CASE("a generation's attention is that of one pass over the whole text") {
  const Generator generator(random_llama(259, 64), chat_bytes());
  const Generation generation = generator.generate("abcd", {.max_length = 40});
  const AttentionExample example = generator.attention(generation);
  std::vector<int> read = generation.prompt_tokens;
  read.insert(read.end(), generation.tokens.begin(), generation.tokens.end() - 1);
  AttentionRecorder recorder(generator.model());
  generator.model().features(unsqueeze(Ids(read), 0));

  REQUIRE(example.layers.size() == 2);
  for (int layer = 0; layer < 2; ++layer) {
    CHECK(example.layers[layer].name == recorder.calls[layer].layer);
    const AttentionMap& map = example.layers[layer].heads.at(1);
    CHECK(map.queries == generator.tokenizer().tokens(generation.tokens));
    CHECK(map.keys == generator.tokenizer().tokens(read));
    const Tensor head = select(squeeze(recorder.calls[layer].weights, 0), 0, 1);
    const Tensor difference = Tensor({40, 43}, map.weights) - narrow(head, 0, 3, 40);
    CHECK(max(reshape(abs(difference), {-1})).item() < 1e-4);
  }
}

TEST_CASE("perplexity scores every token but a window's first") {
  const Tokenizer tokenizer = Tokenizer::train_byte_level({"the cat the hat the mat"}, 262);
  const auto model = random_llama(tokenizer.size(), 16);
  const std::string text = "the cat sat on the <|endoftext|> mat, in the hat\n";
  const std::vector<int> tokens = tokenizer.encode_plain(text);
  for (const int context : {2, 5, 6, 16}) {
    CAPTURE(context);
    double total = 0, count = 0, bytes = 0;
    for (int t = 0; t < std::ssize(tokens); ++t) {
      if (t % context == 0) continue;
      const Ids before(std::vector<int>(tokens.begin() + t - t % context, tokens.begin() + t));
      total -=
          log_softmax(model->logits(unsqueeze(before, 0))).at({0, before.numel() - 1, tokens[t]});
      count += 1;
      bytes += static_cast<double>(tokenizer.decode({tokens[t]}).size());
    }
    const TextScore score = score_text(*model, tokenizer, text, context == 16 ? 0 : context);
    CHECK(score.tokens == count);
    CHECK(score.perplexity() == Approx(std::exp(total / count)).epsilon(1e-4));
    CHECK(score.bits_per_byte() == Approx(total / std::numbers::ln2 / bytes).epsilon(1e-4));
  }
  CHECK_THROWS_WITH(score_text(*model, tokenizer, text, 17), mentions("context of 16"));
  CHECK_THROWS_WITH(score_text(*model, tokenizer, "t"), mentions("two tokens"));
}
