#include "training/train_translator.hpp"

#include "nn/linear.hpp"
#include "tests/support/temporary_folder.hpp"
#include "tests/support/tensors.hpp"

using namespace heed;
using namespace heed::testing;

namespace {

const Corpus ten_pairs{{{"one cat", "eine Katze"},
                        {"one dog", "ein Hund"},
                        {"two cats", "zwei Katzen"},
                        {"two dogs", "zwei Hunde"},
                        {"the cat sleeps", "die Katze schläft"},
                        {"the dog sleeps", "der Hund schläft"},
                        {"the cat eats", "die Katze frisst"},
                        {"the dog eats", "der Hund frisst"},
                        {"two cats eat", "zwei Katzen fressen"},
                        {"two dogs sleep", "zwei Hunde schlafen"}}};

TranslatorRecipe tiny_recipe(Architecture architecture, int steps) {
  TranslatorRecipe recipe = translator_defaults(architecture, ten_pairs);
  recipe.tokenizer.kind = TokenKind::word;
  recipe.model.embedding_size = recipe.model.hidden_size = recipe.model.feed_forward_size = 32;
  recipe.model.encoder_layers = recipe.model.decoder_layers = 1;
  recipe.model.dropout = 0.05F;
  recipe.optimizer.rate = 0.02F;
  recipe.training.steps = steps;
  recipe.valid = ten_pairs.pairs;
  return recipe;
}

// A user's own attention: the cosine of the query and a projection of each key, sharpened.
struct CosineAttention : Attention {
  Linear key;
  Tensor sharpness;

  explicit CosineAttention(int size)
      : key(child("key", Linear(size, size))), sharpness(parameter("sharpness", scalar(3))) {}

  static Tensor unit(const Tensor& x) { return x / sqrt(sum(square(x), -1, true) + 1e-6F); }

  Memory project(Memory memory) const override {
    memory.keys = unit(key(memory.keys));
    return memory;
  }
  Attended attend(const Tensor& queries, const Memory& memory) const override {
    const Tensor scores = sharpness * matmul(unit(queries), memory.keys, {.transpose_b = true});
    const Tensor weights = softmax(scores, memory.visible);
    return {matmul(weights, memory.values), weights};
  }
};

}  // namespace

TEST_CASE("every architecture learns ten pairs") {
  const Architecture architecture =
      GENERATE(Architecture::rnn, Architecture::rnn_attention, Architecture::pre_attention,
               Architecture::transformer);
  CAPTURE(architecture);
  const TrainedTranslator result = train_translator(ten_pairs, tiny_recipe(architecture, 150));
  CHECK(result.chrf.value_or(0) > 95);
  CHECK(result.translator.translate({"the dog eats"})[0].text == "der Hund frisst");
}

TEST_CASE("a user's attention trains, beam-searches, reloads and gives its weights") {
  const Architecture architecture =
      GENERATE(Architecture::rnn_attention, Architecture::pre_attention);
  const TemporaryFolder folder;
  TranslatorRecipe recipe = tiny_recipe(architecture, 150);
  recipe.attention = [](int size) { return std::make_unique<CosineAttention>(size); };
  recipe.training.folder = folder / "model";
  const TrainedTranslator trained = train_translator(ten_pairs, recipe);

  const Translator loaded = Translator::load(folder / "model", recipe.attention);
  CHECK(agree(loaded.model().parameters(), trained.translator.model().parameters(), 0));
  const std::vector<NamedTensor> parameters = loaded.model().named_parameters();
  CHECK(std::count_if(parameters.begin(), parameters.end(), [](const NamedTensor& p) {
          return p.name.ends_with("sharpness") && p.tensor.item() != 3;
        }) == 1);

  const Translation result = loaded.translate({"two cats eat"}, {.beam = 3, .attention = true})[0];
  CHECK(result.text == "zwei Katzen fressen");
  CHECK(agree(sum(Tensor({4, 4}, result.alignment.weights), 1), ones({4})));
}

TEST_CASE("held-out pairs are saved, and over-long ones are counted") {
  const TemporaryFolder folder;
  TranslatorRecipe recipe = tiny_recipe(Architecture::rnn, 1);
  recipe.valid = {};
  recipe.hold_out = 2;
  recipe.training.folder = folder / "model";
  CHECK(train_translator(ten_pairs, recipe).train_pairs == 8);
  CHECK(read_corpus({folder / "model/valid.tsv"}).pairs.size() == 2);

  recipe.training.folder = folder / "";
  const auto own = folder.write("valid.tsv", "mine\tmeins\n");
  CHECK_THROWS_WITH(train_translator(ten_pairs, recipe), mentions("valid.tsv already exists"));
  CHECK(contents_of(own) == "mine\tmeins\n");

  recipe.training.folder.clear();
  recipe.hold_out = 0;
  recipe.max_length = 2;
  const TrainedTranslator result = train_translator(ten_pairs, recipe);
  CHECK(result.train_pairs == 4);
  CHECK(result.too_long == 6);
  CHECK(!result.bleu);
  recipe.max_length = 1;
  CHECK_THROWS_WITH(train_translator(ten_pairs, recipe), mentions("every training pair is longer"));
}

TEST_CASE("a translator's run resumes only with the same data and model") {
  const TemporaryFolder folder;
  TranslatorRecipe recipe = tiny_recipe(Architecture::rnn_attention, 2);
  recipe.training.folder = folder / "model";
  recipe.training.resume = true;
  train_translator(ten_pairs, recipe);
  const std::string weights = contents_of(folder / "model/model.safetensors");
  CHECK(train_translator(ten_pairs, recipe).training.steps == 2);

  Corpus changed = ten_pairs;
  std::swap(changed.pairs[0].target, changed.pairs[1].target);
  CHECK_THROWS_WITH(train_translator(changed, recipe), mentions("differs in data"));
  recipe.model.dropout = 0.5F;
  CHECK_THROWS_WITH(train_translator(ten_pairs, recipe),
                    mentions("differs in .model.dropout (was 0.05, now 0.5)"));
  std::filesystem::remove(folder / "model/checkpoint.safetensors");
  CHECK_THROWS_WITH(train_translator(ten_pairs, recipe), mentions("already holds a model"));
  CHECK(contents_of(folder / "model/model.safetensors") == weights);
}

TEST_CASE("a resumed run reads its subwords instead of learning them again") {
  const TemporaryFolder folder;
  TranslatorRecipe recipe = tiny_recipe(Architecture::rnn_attention, 2);
  recipe.tokenizer = {.kind = TokenKind::bpe, .vocab_size = 320};
  recipe.training.folder = folder / "model";
  recipe.training.resume = true;
  train_translator(ten_pairs, recipe);
  CHECK(train_translator(ten_pairs, recipe).training.steps == 2);

  TranslatorRecipe larger = recipe;
  ++larger.tokenizer.vocab_size;
  CHECK_THROWS_WITH(train_translator(ten_pairs, larger),
                    mentions("differs in .tokenizer.vocab_size (was 320, now 321)"));
  Corpus changed = ten_pairs;
  changed.pairs.pop_back();
  CHECK_THROWS_WITH(train_translator(changed, recipe), mentions("differs in"));
  folder.write("model/tokenizer.model", "damaged");
  CHECK_THROWS_WITH(train_translator(ten_pairs, recipe), mentions("tokenizer.model"));
}

TEST_CASE("fine-tuning starts from the saved weights and tokenizer") {
  const TemporaryFolder folder;
  TranslatorRecipe recipe = tiny_recipe(Architecture::rnn_attention, 150);
  recipe.training.folder = folder / "model";
  train_translator(ten_pairs, recipe);

  const Corpus more{{ten_pairs.pairs[0], ten_pairs.pairs[1]}};
  TranslatorRecipe tuning = fine_tuning_defaults(folder / "model", more);
  tuning.training.steps = 2;
  tuning.valid = ten_pairs.pairs;
  tuning.criterion = Criterion::chrf;
  tuning.loss.teacher_forcing = 0.5F;
  const TrainedTranslator tuned = train_translator(more, tuning);
  CHECK(tuned.chrf.value_or(0) > 95);
  CHECK(tuned.training.history.back().valid_score == tuned.chrf);
}

TEST_CASE("training a translator leaves the caller's random numbers alone") {
  manual_seed(5);
  const std::uint64_t expected = default_random().bits();
  manual_seed(5);
  train_translator(ten_pairs, tiny_recipe(Architecture::transformer, 1));
  CHECK(default_random().bits() == expected);
}
