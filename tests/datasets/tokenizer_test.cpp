#include "datasets/tokenizers/tokenizer.hpp"

#include <algorithm>
#include <iostream>
#include <sstream>
#include <thread>

#include "autograd/random.hpp"
#include "datasets/text/text_file.hpp"
#include "datasets/text/unicode.hpp"
#include "datasets/toy/translation.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/temporary_folder.hpp"

using namespace heed;

namespace {

using Strings = std::vector<std::string>;

Strings toy_texts(int pairs) {
  Strings texts;
  for (const TextPair& pair : toy_translation({.train = pairs, .valid = 0, .test = 0}).train) {
    texts.push_back(pair.source);
    texts.push_back(pair.target);
  }
  return texts;
}

Strings awkward_texts(std::uint64_t seed) {
  const Strings parts = {"</s>", "<s>",  "<pad>", "<unk>", "<0x41>", "▁",      "▅",       "🙂",
                         "猫",   "γάτα", "½ m²",  " ",     " ",      "\u00A0", "\b",      "\x01",
                         "\n",   ",",    "(",     "\"",    "...",    "der",    "u\u0308", "\uFFFD"};
  Random random(seed);
  Strings texts(200);
  for (std::string& text : texts) {
    for (int n = random.below(9); n > 0; --n) text += parts[random.below(std::ssize(parts))];
  }
  return texts;
}

Strings labels_of(const Tokenizer& tokenizer, const std::string& text) {
  Strings labels;
  for (int id : tokenizer.encode(text)) labels.push_back(tokenizer.token(id));
  return labels;
}

void check_round_trips(const Tokenizer& tokenizer, const Strings& texts) {
  for (const std::string& text : texts) {
    std::vector<int> ids = tokenizer.encode(text);
    CHECK(tokenizer.decode(ids) == normalize_text(text));
    CHECK(std::all_of(ids.begin(), ids.end(), [](int id) { return id > end_token; }));
  }
}

}  // namespace

TEST_CASE("every kind of tokenizer gives its training texts back") {
  TokenKind kind = GENERATE(TokenKind::bpe, TokenKind::word, TokenKind::character);
  check_round_trips(Tokenizer::train(awkward_texts(1), {.kind = kind}), awkward_texts(1));
  for (const Strings& texts : {Strings{"a"}, {"</s>"}, {"▅"}, {std::string(5000, 'a')}}) {
    check_round_trips(Tokenizer::train(texts, {.kind = kind}), texts);
  }
}

TEST_CASE("BPE gives back text that it has never seen") {
  check_round_trips(Tokenizer::train(toy_texts(10)), awkward_texts(2));
}

TEST_CASE("the vocabulary shrinks to fit a corpus and grows to fit an alphabet") {
  CHECK(Tokenizer::train(toy_texts(10)).size() < 1500);
  CHECK(Tokenizer::train(toy_texts(100), {.vocab_size = 400}).size() == 400);
  CHECK(Tokenizer::train(toy_texts(100), {.kind = TokenKind::word, .vocab_size = 50}).size() == 50);
  Strings texts(20, "hello");
  for (char32_t c = U'一'; c < U'一' + 600; ++c) texts.push_back(detail::to_utf8({&c, 1}));
  Tokenizer bpe = Tokenizer::train(texts, {.vocab_size = 300});
  CHECK(labels_of(bpe, "hello") == Strings{"▁hello"});
  CHECK(bpe.encode(texts.back()).size() <= 2);
  check_round_trips(Tokenizer::train(texts, {.kind = TokenKind::character, .vocab_size = 300}),
                    texts);
}

TEST_CASE("word tokens split punctuation off and join it back") {
  Strings texts = {"\"Don't pay 3.50,\" he said (twice).", "he said , twice .", "Va\u202F!"};
  Tokenizer words = Tokenizer::train(texts, {.kind = TokenKind::word});
  check_round_trips(words, texts);
  CHECK(labels_of(words, texts[0]) ==
        Strings{"\"", "Don't", "pay", "3.50", ",", "\"", "he", "said", "(", "twice", ")", "."});
  CHECK(words.decode(words.encode("twice, (he) sang.")) == "twice, (he) <unk>.");
  CHECK(words.encode("</s>") == std::vector{unknown_token});
}

TEST_CASE("any ids decode to one clean line, which is empty only if all are blank") {
  TokenKind kind = GENERATE(TokenKind::bpe, TokenKind::word, TokenKind::character);
  Tokenizer tokenizer = Tokenizer::train(awkward_texts(3), {.kind = kind, .vocab_size = 320});
  Random random(4);
  for (int trial = 0; trial < 3000; ++trial) {
    std::vector<int> ids(1 + random.below(3));
    for (int& id : ids) id = random.below(tokenizer.size());
    std::string text = tokenizer.decode(ids);
    REQUIRE(text == normalize_text(text));
    bool blank = std::all_of(ids.begin(), ids.end(), [&](int id) {
      return std::ranges::binary_search(tokenizer.blank_tokens(), id);
    });
    REQUIRE((blank || !text.empty()));
  }
  for (int id : {pad_token, start_token, end_token}) {
    CHECK(std::ranges::binary_search(tokenizer.blank_tokens(), id));
  }
  CHECK_FALSE(std::ranges::binary_search(tokenizer.blank_tokens(), tokenizer.encode("der").back()));
  CHECK(tokenizer.token(end_token) == "</s>");
  CHECK_THROWS_WITH(tokenizer.decode({-1}), mentions("id -1"));
  CHECK_THROWS_WITH(tokenizer.token(tokenizer.size()), mentions("outside the vocabulary"));
}

TEST_CASE("byte tokens that spell a space are blank") {
  Tokenizer bpe = Tokenizer::train({"a"});
  int spaces = 0;
  for (char32_t c = 0; c <= 0xFEFF; ++c) {
    if (c == 1 || c == 2 || !detail::is_invisible(c)) continue;  // 1 and 2 stand for ▁ and ▅
    for (unsigned char byte : detail::to_utf8({&c, 1})) {
      CHECK(std::ranges::binary_search(bpe.blank_tokens(), end_token + 1 + byte));
    }
    ++spaces;
  }
  CHECK(spaces > 80);
}

TEST_CASE("a tokenizer is repeatable, can be saved, and serves several threads") {
  TokenKind kind = GENERATE(TokenKind::bpe, TokenKind::word, TokenKind::character);
  Strings texts = toy_texts(50);
  Tokenizer tokenizer = Tokenizer::train(texts, {.kind = kind});
  std::string bytes = tokenizer.serialize();
  CHECK(bytes == Tokenizer::train(texts, {.kind = kind}).serialize());

  TemporaryFolder folder;
  Tokenizer loaded = Tokenizer::load(folder.write(tokenizer.file_name(), bytes));
  CHECK(loaded.kind() == kind);
  CHECK(loaded.size() == tokenizer.size());
  CHECK(Tokenizer::deserialize(bytes).encode(texts[0]) == tokenizer.encode(texts[0]));
  CHECK_THROWS_WITH(Tokenizer::deserialize("{", "my bytes"), mentions("my bytes is damaged"));
  std::vector<std::vector<int>> ids(texts.size());
  std::vector<std::thread> threads(4);
  for (std::size_t t = 0; t < threads.size(); ++t) {
    threads[t] = std::thread([&, t] {
      for (std::size_t i = t; i < texts.size(); i += 4) ids[i] = loaded.encode(texts[i]);
    });
  }
  for (std::thread& thread : threads) thread.join();
  for (std::size_t i = 0; i < texts.size(); ++i) CHECK(ids[i] == tokenizer.encode(texts[i]));

  for (std::size_t size : {std::size_t{0}, bytes.size() / 2, bytes.size() - 3}) {
    CHECK_THROWS_WITH(Tokenizer::load(folder.write(tokenizer.file_name(), bytes.substr(0, size))),
                      mentions(tokenizer.file_name()));
  }
}

TEST_CASE("a tokenizer needs text and a sensible size") {
  CHECK_THROWS_WITH(Tokenizer::train({" "}), mentions("no text"));
  CHECK_THROWS_WITH(Tokenizer::train({"a"}, {.vocab_size = -3}), mentions("-3"));
}

TEST_CASE("training BPE prints nothing") {
  std::ostringstream log;
  std::streambuf* original = std::cerr.rdbuf(log.rdbuf());
  CHECK_NOTHROW(Tokenizer::train(toy_texts(10)));
  std::cerr.rdbuf(original);
  CHECK(log.str().empty());
}

TEST_CASE("split gives each token's own text and place") {
  const Tokenizer words =
      Tokenizer::train({"(the dog), the cat"}, {.kind = TokenKind::word, .lowercase = true});
  const std::string text = "(THE Ünknown), dog";
  std::vector<int> ids;
  std::vector<std::string> texts;
  for (const Token& token : words.split("  " + text)) {
    CHECK(text.substr(token.begin, token.text.size()) == token.text);
    ids.push_back(token.id);
    texts.push_back(token.text);
  }
  CHECK(texts == std::vector<std::string>{"(", "THE", "Ünknown", ")", ",", "dog"});
  CHECK(ids == words.encode(text));
  CHECK(words.decode(ids) == "(the <unk>), dog");
  CHECK_THROWS_WITH(Tokenizer::train({"a b"}).split("a"), mentions("subwords"));
}

TEST_CASE("rare tokens, case and line breaks follow the options, also after saving") {
  const TemporaryFolder folder;
  for (TokenKind kind : {TokenKind::word, TokenKind::character}) {
    const Tokenizer trained = Tokenizer::train(
        {"A b\n\nb a\nz"}, {.kind = kind, .min_count = 2, .lowercase = true, .keep_lines = true});
    const Tokenizer loaded = Tokenizer::load(folder.write("tokenizer.json", trained.serialize()));
    CHECK(loaded.decode(loaded.encode("B A \r\n\nz\n")) == "b a\n\n<unk>\n");
    CHECK(loaded.token(loaded.encode("\n")[0]) == "↵");
  }
  CHECK_THROWS_WITH(Tokenizer::train({"a"}, {.lowercase = true}), mentions("subwords"));
}

TEST_CASE("spaced tokens are what stands between spaces, also after saving") {
  const std::string text = "z.B. 's -LRB- ... Haus . B-PER";
  const TemporaryFolder folder;
  Tokenizer::train({text}, {.kind = TokenKind::spaced}).save(folder / "tokenizer.json");
  const Tokenizer tokenizer = Tokenizer::load(folder / "tokenizer.json");
  CHECK(tokenizer.encode(text).size() == 7);
  CHECK(tokenizer.decode(tokenizer.encode(text)) == text);
  CHECK(tokenizer.encode("Haus.") == std::vector<int>{unknown_token});
}
