// What every model of the zoo promises.

#include "datasets/batching.hpp"
#include "models/classification/entailment_classifier.hpp"
#include "models/classification/hierarchical_classifier.hpp"
#include "models/classification/keyword_classifier.hpp"
#include "models/classification/sequence_classifier.hpp"
#include "models/decoding/beam.hpp"
#include "models/language/recurrent_language_model.hpp"
#include "models/language/transformer_language_model.hpp"
#include "models/reading/cloze_reader.hpp"
#include "models/reading/coattention_reader.hpp"
#include "models/reading/flow_reader.hpp"
#include "models/reading/memory_network.hpp"
#include "models/vision/glimpse_classifier.hpp"
#include "tests/support/temporary_folder.hpp"
#include "tests/support/tensors.hpp"
#include "training/supervised.hpp"

using namespace heed;
using namespace heed::testing;

namespace {

const std::vector<std::string> yes_no = {"no", "yes"};

Tokenizer zoo_words() {
  return Tokenizer::train({"the fox owl ran to barn pond where is"},
                          {.kind = TokenKind::word, .lowercase = true});
}

// The two examples differ in length. `predict` gives the model new text.
template <class Model, class Example, class Predict>
void check_promises(const Model& model, const std::vector<Example>& examples, Predict predict,
                    bool attends = true) {
  const auto encoded = detail::encode_all(model, examples);
  const auto together = [&] { return model.loss(encoded).sum; };
  const auto apart = [&] { return (model.loss({encoded[0]}) + model.loss({encoded[1]})).sum; };
  CHECK(agree(result_and_gradients(together, model.parameters()),
              result_and_gradients(apart, model.parameters())));
  CHECK(model.count_right(encoded) ==
        model.count_right({encoded[0]}) + model.count_right({encoded[1]}));
  together().backward();
  if (!std::is_same_v<Model, GlimpseClassifier>) {
    CHECK_THAT(model.summary(), !mentions("never reached"));
  }

  const TemporaryFolder folder;
  model.save(folder / "model");
  const Prediction before = predict(model), after = predict(Model::load(folder / "model"));
  CHECK(!before.answer.empty());
  CHECK(after.answer == before.answer);
  CHECK(after.probability == before.probability);
  CHECK(after.attention.layers.empty() != attends);
  CHECK(to_html({after.attention}) == to_html({before.attention}));
}

const std::vector<LabelledText> labelled_texts = {{"the fox ran to the barn", "yes"},
                                                  {"owl", "no"}};
const std::vector<Story> two_stories = {
    {{"The fox ran to the barn.", "The owl ran to the pond."}, "Where is the owl?", "pond", {1}},
    {{"Owl to barn."}, "Where?", "barn", {0}}};

}  // namespace

TEST_CASE("the classifiers are the same alone and in a batch, and after saving") {
  const auto on_text = [](const auto& model) { return model.predict("The <yak> ran!"); };
  for (Pooling pooling : {Pooling::last, Pooling::max, Pooling::attention}) {
    for (CellType cell : {CellType::lstm, CellType::gru}) {
      check_promises(
          SequenceClassifier({yes_no, 4, 3, cell, cell == CellType::lstm, pooling}, zoo_words()),
          labelled_texts, on_text, pooling == Pooling::attention);
    }
  }
  check_promises(KeywordClassifier({yes_no, 4, false}, zoo_words()), labelled_texts, on_text);
  check_promises(KeywordClassifier({yes_no, 4, true, false}, zoo_words()), labelled_texts, on_text);

  Document long_one{std::vector<std::string>(70, "the fox"),
                    "yes"};  // more than one group of parts
  long_one.parts[3] = "the owl ran to the pond";
  check_promises(HierarchicalClassifier({yes_no, 4, 3}, zoo_words()),
                 std::vector<Document>{long_one, {{"owl", ""}, "no"}}, [](const auto& model) {
                   return model.predict({"The yak ran.", "", "Where?"});
                 });

  for (PairAttention attention :
       {PairAttention::none, PairAttention::word_by_word, PairAttention::two_way}) {
    check_promises(
        EntailmentClassifier({yes_no, 4, 3, attention, 0, attention != PairAttention::word_by_word},
                             zoo_words()),
        std::vector<SentencePair>{{"the fox ran", "fox", "yes"}, {"owl", "the owl is", "no"}},
        [](const auto& model) { return model.predict("A yak ran", "the yak"); },
        attention != PairAttention::none);
  }
  check_promises(GlimpseClassifier({.labels = yes_no, .retina = {2, 2, 2}, .hidden_size = 4}),
                 std::vector<LabelledImage>{{rand({6, 8}), "yes"}, {rand({6, 8}), "no"}},
                 [](const auto& model) {
                   return model.predict(ones({5, 7}));
                 });
}

TEST_CASE("the readers are the same alone and in a batch, and after saving") {
  const std::vector<PassageQuestion> spans = {as_span(two_stories[0]), as_span(two_stories[1])};
  const auto on_passage = [](const auto& model) {
    return model.predict("A yak ran to the café.", "Where is it?");
  };
  check_promises(CoattentionReader({4, 3}, zoo_words()), spans, on_passage);
  check_promises(FlowReader({4, 3}, zoo_words()), spans, on_passage);
  check_promises(ClozeReader({4, 3}, zoo_words()), spans, on_passage);
  check_promises(MemoryNetwork({.embedding_size = 4, .memories = 2}, zoo_words()), two_stories,
                 [](const auto& model) {
                   return model.predict({"Too old.", "A yak ran.", "The owl ran."}, "Where is it?");
                 });
}

TEST_CASE("an answer's span is the tokens that it touches") {
  const FlowReader reader({4, 3}, zoo_words());
  const auto span = [&](const std::string& answer, int begin) {
    const auto encoded = reader.encode({"Café (the barn), $5.", "?", {answer}, begin});
    return std::pair(encoded.start, encoded.end);
  };
  CHECK(span("Café", 0) == std::pair(0, 0));
  CHECK(span("the barn", 7) == std::pair(2, 3));
  CHECK(span("5.", 19) == std::pair(6, 7));
  CHECK_THROWS_WITH(span("barn", 3), mentions("not at byte 3"));
  CHECK_THROWS_WITH(reader.predict(" ", "Where?"), mentions("empty"));
}

TEST_CASE("a folder of another kind of model, and text past the limit, are refused") {
  const TemporaryFolder folder;
  const KeywordClassifier model({yes_no}, zoo_words());
  model.save(folder / "model");
  CHECK_THROWS_WITH(MemoryNetwork::load(folder / "model"),
                    mentions("memory-network") && mentions("keyword-classifier"));
  CHECK_THROWS_WITH(KeywordClassifier({{"a", "a"}}, zoo_words()), mentions("labels"));
  CHECK_THROWS_WITH(model.predict(std::string(5000, '!')), mentions("limit is 4096"));
  CHECK(model.predict("").attention.layers.size() == 1);
  CHECK(accuracy(model, std::vector<LabelledText>{{"fox", "never seen"}}) == 0);
  CHECK_THROWS_WITH(
      supervised_task(model, std::vector<LabelledText>{{"a", "yes"}, {"b", "maybe"}}, {}),
      mentions("example 2"));
  CHECK_THROWS_WITH(supervised_task(FlowReader({4, 3}, zoo_words()),
                                    std::vector<PassageQuestion>{{"a", "b"}}, {}),
                    mentions("example 1"));
}

TEMPLATE_TEST_CASE("a language model is causal, and continues a text through the common searches",
                   "", RecurrentLanguageModel, TransformerLanguageModel) {
  const TestType model = [] {
    if constexpr (std::is_same_v<TestType, RecurrentLanguageModel>) {
      return TestType({4, 5, 6, 2}, zoo_words());
    } else {
      return TestType({4, 6, 2, 2}, zoo_words());
    }
  }();
  const auto loss = [&](const std::vector<std::vector<int>>& rows) {
    return model.text_loss(pad_tokens(rows)).sum;
  };
  CHECK(agree(loss({{4, 5, 6, 7, 8}, {9, 4}}), loss({{4, 5, 6, 7, 8}}) + loss({{9, 4}})));
  CHECK(model.mean_loss({4, 5, 6, 7, 8, 9, 10}) ==
        Approx(loss({{4, 5, 6, 7, 8}, {8, 9, 10}}).item() / 6));
  CHECK(check_gradients(
      [&] {
        return loss({{4, 5, 6, 7, 8}, {9, 4}});
      },
      model, {.step = 3e-3F, .tolerance = 1e-2F}));

  // Step by step, each token has the probability that it has in running text, of the last four.
  const Tensor logits = model.logits(pad_with_end({{4, 5}}), Ids({1, 4}, {6, 7, 8, 9}));
  const Tensor last = loss({{5, 6, 7, 8, 9}}) - loss({{5, 6, 7, 8}});
  CHECK(agree(cross_entropy(logits, Ids({1, 4}, {6, 7, 8, 9})).sum,
              loss({{4, 5, 6, 7, 8}}) - loss({{4, 5}}) + last));

  const auto best =
      beam_search(model, pad_with_end({{4}, {5}}), {.beam = 2}, {.min_length = 7, .max_length = 7});
  CHECK(best[1][0].tokens.size() == 6);
  CHECK_THROWS_WITH(beam_search(model, pad_with_end({{4}, {5, 6}})), mentions("one length"));

  const TemporaryFolder folder;
  model.save(folder / "model");
  const std::string text = model.generate("The fox", {.tokens = 9, .seed = 3});
  CHECK(std::ranges::count(text, ' ') == 9);
  CHECK(TestType::load(folder / "model").generate("The fox", {.tokens = 9, .seed = 3}) == text);
  CHECK(model.attention("the fox ran to the barn").layers.at(0).heads.at(0).keys.size() == 4);
}
