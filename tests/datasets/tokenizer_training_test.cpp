#include <string>
#include <vector>

#include "autograd/runtime.hpp"
#include "datasets/tokenizers/tokenizer.hpp"
#include "datasets/toy/translation.hpp"
#include "tests/support/catch.hpp"

using namespace heed;

TEST_CASE("neither threads nor progress change the tokenizer that is learned") {
  const std::vector<std::string> texts = both_sides_of(toy_translation({100, 1, 1}).train);
  const int threads = thread_count();
  for (const TokenKind kind : {TokenKind::bpe, TokenKind::word}) {
    const TokenizerOptions options{.kind = kind, .vocab_size = 400};
    set_thread_count(1);
    const std::string alone = Tokenizer::train(texts, options).serialize();
    set_thread_count(3);
    std::vector<std::string> stages;
    const auto record = [&](const std::string& stage, double) { stages.push_back(stage); };
    CHECK(Tokenizer::train(texts, options, record).serialize() == alone);
    REQUIRE(stages.size() >= 2);
    CHECK(stages.back() == (kind == TokenKind::bpe ? "learning subwords" : "counting tokens"));
  }
  set_thread_count(threads);
}

TEST_CASE("the share of unknown tokens is counted over all the texts") {
  const Tokenizer words = Tokenizer::train({"the fox"}, {.kind = TokenKind::word});
  CHECK(words.unknown_share({"the fox ran", "fox"}) == 0.25);
  CHECK(words.unknown_share({"狐狸跑了"}) == 1);
  CHECK(words.unknown_share({}) == 0);
  CHECK(Tokenizer::train({"the fox"}).unknown_share({"狐狸跑了"}) == 0);
}
