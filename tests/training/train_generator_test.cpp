#include "training/train_generator.hpp"

#include <set>
#include <utility>

#include "nn/embedding.hpp"
#include "optim/adam.hpp"
#include "tests/support/temporary_folder.hpp"
#include "tests/support/tensors.hpp"
#include "training/causal_task.hpp"

using namespace heed;
using namespace heed::testing;

namespace {

// A user's own model, which sees one token and remembers the rows that it was given.
struct Bigram : CausalModel {
  Embedding embed = child("embed", Embedding(257, 8));
  Linear head = child("head", Linear(8, 257));
  mutable std::vector<Ids> seen;

  Tensor features(const Ids& tokens, const Mask& /*real*/, Cache* /*cache*/) const override {
    seen.push_back(tokens);
    return embed(tokens);
  }
  const Linear& output() const override { return head; }
  int context() const override { return 8; }
};

const std::string looping_code = "for (;;) {\r\n\tif (x)  y();\r\n}\r\n\r\n";

std::string text_repeated(const std::string& text, int times) {
  std::string all;
  for (int i = 0; i < times; ++i) all += text;
  return all;
}

GeneratorRecipe tiny_llama(const std::string& text, int steps) {
  GeneratorRecipe recipe = generator_defaults(text);
  recipe.model = {.vocab_size = 262, .size = 16, .layers = 1, .heads = 2, .context = 32};
  recipe.batch_tokens = 128;
  recipe.optimizer.adamw.rate = 0.03F;
  recipe.training.steps = steps;
  recipe.training.schedule.warmup = 5;
  return recipe;
}

}  // namespace

TEST_CASE("each epoch of a causal task covers the text, in windows that the epoch decides") {
  const Tokenizer bytes = Tokenizer::train_byte_level({"a"}, 257);
  const Bigram model;
  for (const int size : {2, 8, 9, 10, 17, 60}) {
    CAPTURE(size);
    std::string text;  // no byte comes twice
    for (int i = 0; i < size; ++i) text += static_cast<char>('0' + i);
    const TrainingTask task = causal_task(model, bytes, text, "", {.batch_tokens = 24});
    const auto epoch = [&](int number) {
      task.begin_epoch(number);
      for (int batch = 0; batch < task.batches; ++batch) task.loss(batch);
      std::vector<std::string> windows;
      for (const Ids& rows : std::exchange(model.seen, {})) {
        const std::string all = bytes.decode(rows.values());
        for (int r = 0; r < rows.size(0); ++r) {
          windows.push_back(all.substr(static_cast<std::size_t>(r) * rows.size(1), rows.size(1)));
        }
      }
      return windows;
    };
    std::set<std::string> all_windows;
    for (int number = 1; number <= 4; ++number) {
      std::set<char> read;
      for (const std::string& window : epoch(number)) {
        CHECK_THAT(text, mentions(window));
        read.insert(window.begin(), window.end());
        all_windows.insert(window);
      }
      CHECK(read == std::set(text.begin(), text.end() - 1));  // the last is only a target
    }
    const std::vector<std::string> first = epoch(1);
    CHECK(epoch(1) == first);
    if (size == 60) CHECK(all_windows.size() > first.size());
  }
  CHECK_THROWS_WITH(causal_task(model, bytes, "a", ""), mentions("training text needs two"));
  CHECK_THROWS_WITH(causal_task(model, bytes, "ab", "a"), mentions("validation text needs two"));
  CHECK_THROWS_WITH(causal_task(model, bytes, "ab", "", {.context = 9}), mentions("context of 8"));
}

TEST_CASE("a causal task teaches a model of one's own, and validates as score_text does") {
  const Tokenizer bytes = Tokenizer::train_byte_level({"a"}, 257);
  const Bigram model;
  const std::string valid = "cdabcdabcda";
  Adam adam(model.parameters(), {.rate = 0.1F});
  const TrainingResult result =
      train(model, adam, causal_task(model, bytes, text_repeated("abcd", 9), valid), {.steps = 20});
  CHECK(result.history.back().valid_loss == score_text(model, bytes, valid).loss());
  CHECK(result.history.back().valid_loss < 0.1);
}

TEST_CASE("a generator learns code with its white space, and its folder gives the same text") {
  const TemporaryFolder folder;
  const std::string text = text_repeated(looping_code, 40);
  GeneratorRecipe recipe = tiny_llama(text, 60);
  recipe.training.folder = folder / "run";
  const TrainedGenerator trained = train_generator(text, recipe);

  const Generator loaded = Generator::load(folder / "run");
  for (const Generator* generator : {&trained.generator, &loaded}) {
    const std::string written = generator->generate("for", {.temperature = 0}).text;
    CHECK_THAT("for" + written, mentions(looping_code));
  }
  const std::string held_out = contents_of(folder / "run/valid.txt");
  CHECK(held_out == text_repeated(looping_code, 4));
  CHECK(trained.score.value_or(TextScore{}).total_loss ==
        score_text(loaded.model(), loaded.tokenizer(), held_out).total_loss);
  CHECK_THAT(contents_of(folder / "run/report.html"), mentions("{\r\n\tif (x)  y();"));
}

TEST_CASE("the tokenizer never sees the held-out text, which starts at a whole character") {
  const TemporaryFolder folder;
  const std::string learned = text_repeated("ab cd ", 59), held_out = text_repeated("猫", 14);
  GeneratorRecipe recipe = tiny_llama(learned, 1);
  recipe.model.vocab_size = 400;
  recipe.training.folder = folder / "run";
  const Tokenizer tokenizer = train_generator(learned + held_out, recipe).generator.tokenizer();
  CHECK(contents_of(folder / "run/valid.txt") == held_out);
  CHECK(tokenizer.encode("猫").size() == 3);
  CHECK(tokenizer.encode(" cd").size() == 1);

  recipe.valid = "xyxyxyxy";
  recipe.training.folder = folder / "given";
  const Tokenizer whole = train_generator(learned + held_out, recipe).generator.tokenizer();
  CHECK(whole.encode("猫").size() == 1);
  CHECK(whole.encode("xy").size() == 2);
  CHECK(!std::filesystem::exists(folder / "given/valid.txt"));
}

TEST_CASE("a generator's run replaces no file of the user's, and leaves none if it diverges") {
  const std::string text = text_repeated(looping_code, 10);
  GeneratorRecipe recipe = tiny_llama(text, 3);
  for (const char* name : {"valid.txt", "tokenizer.json", "tokenizer_config.json", "config.json",
                           "generation_config.json", "chat_template.jinja", "log.jsonl"}) {
    const TemporaryFolder folder;
    recipe.training.folder = std::filesystem::path(folder.write(name, "mine")).parent_path();
    CHECK_THROWS_WITH(train_generator(text, recipe), mentions(name) && mentions("already exists"));
    CHECK(contents_of(folder / name) == "mine");
  }
  const TemporaryFolder folder;
  recipe.training.folder = folder / "run";
  recipe.optimizer.adamw.rate = 1e9F;
  CHECK_THROWS_WITH(train_generator(text, recipe), mentions("training diverged"));
  CHECK(std::filesystem::is_empty(folder / "run"));
}

TEST_CASE("a text or a recipe that cannot make a generator is refused") {
  GeneratorRecipe recipe = tiny_llama(looping_code, 1);
  CHECK_THROWS_WITH(train_generator("", recipe), mentions("empty"));
  for (const char* text : {"a", "猫", "abc"}) {
    CHECK_THROWS_WITH(train_generator(text, recipe), mentions("too short"));
  }
  CHECK_THROWS_WITH(train_generator("caf\xE9 au lait", recipe), mentions("not UTF-8"));
  recipe.model.vocab_size = 256;
  CHECK_THROWS_WITH(train_generator(looping_code, recipe), mentions("vocab_size must be at least"));
}

TEST_CASE("a generator's defaults grow with the text and with the budget") {
  const auto weights = [](std::size_t bytes, double minutes) {
    return detail::parameter_count(generator_defaults(std::string(bytes, 'a'), minutes).model);
  };
  CHECK(weights(0, 0) == weights(1000, 1000));
  CHECK(weights(1000, 0) < weights(1'200'000, 0));
  CHECK(weights(1'200'000, 1) < weights(1'200'000, 10));
  CHECK(weights(1'200'000, 600) < weights(10'000'000, 600));

  const std::string small(20'000, 'a');
  CHECK(generator_defaults(small, 0.1).training.moving_average == 0);  // too few steps
  CHECK(generator_defaults(small, 10).training.moving_average > 0);
}
