// What a release saved opens in every later one. fixtures/format-N holds a tiny model of each kind
// as the first release with format N saved it, and what it answered. Those files are never changed.

#include <heed.hpp>
#include <nlohmann/json.hpp>

#include "models/io/config_fields.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/temporary_folder.hpp"

using namespace heed;

namespace {

struct Answer {
  std::string text;
  double number;
};

struct SavedKind {
  std::string name;
  std::function<void(const std::filesystem::path&)> save;
  std::function<Answer(const std::filesystem::path&)> load_and_answer;
};

Answer answer_of(const Prediction& prediction) {
  return {prediction.answer, prediction.probability};
}

Answer answer_of(const Translator& translator) {
  const std::vector<std::string> line = {"The fox ran to the café."};
  return {translator.translate(line, {.max_length = 4})[0].text,
          translator.score(line, {"the owl"})[0]};
}

Answer answer_of(const LanguageModel& model) {
  return {model.generate("the fox", {.tokens = 3, .temperature = 0}),
          model.mean_loss({4, 5, 6, 7, 8, 9})};
}

// Every weight is drawn afresh, so that each one bears on the answer.
template <class Make, class... Question>
SavedKind saved_kind(const std::string& name, Make make, Question... question) {
  using Model = decltype(make());
  const auto save = [make](const std::filesystem::path& folder) {
    const Model model = make();
    std::vector<Tensor> weights;
    if constexpr (std::is_same_v<Model, Translator>) {
      weights = model.model().parameters();
    } else {
      weights = model.parameters();
    }
    for (Tensor& weight : weights) weight.copy_from(0.7F * randn(weight.shape()));
    model.save(folder);
  };
  return {name, save, [question...](const std::filesystem::path& folder) {
            if constexpr (sizeof...(Question) == 0) {
              return answer_of(Model::load(folder));
            } else {
              return answer_of(Model::load(folder).predict(question...));
            }
          }};
}

Tokenizer saved_tokenizer(TokenKind kind = TokenKind::word) {
  return Tokenizer::train({"The fox ran to the barn.", "Where is the owl?"},
                          {.kind = kind, .lowercase = kind == TokenKind::word});
}

SavedKind saved_translator(Architecture architecture, TokenKind kind, CellType cell) {
  return saved_kind(to_string(architecture), [=] {
    return Translator({.architecture = architecture,
                       .embedding_size = 4,
                       .cell = cell,
                       .hidden_size = 4,
                       .heads = 2,
                       .feed_forward_size = 3,
                       .length_ratio = 3,
                       .length_margin = 7},
                      saved_tokenizer(kind));
  });
}

std::vector<SavedKind> saved_kinds() {
  const std::vector<std::string> labels = {"no", "yes"}, story = {"The fox ran.", "The owl is."};
  const std::string text = "The fox ran to the café.", question = "Where is the owl?";
  const Tokenizer words = saved_tokenizer();
  return {saved_translator(Architecture::rnn, TokenKind::character, CellType::gru),
          saved_translator(Architecture::rnn_attention, TokenKind::word, CellType::lstm),
          saved_translator(Architecture::pre_attention, TokenKind::spaced, CellType::gru),
          saved_translator(Architecture::transformer, TokenKind::bpe, CellType::gru),
          saved_kind("t5",
                     [] {
                       const Translator t5 = Translator::load(HEED_FIXTURES "/t5-gated");
                       TranslatorConfig config = t5.config();
                       config.length_ratio = 3;
                       config.length_margin = 7;
                       return Translator(config, t5.tokenizer());
                     }),
          saved_kind(
              "sequence",
              [=] {
                return SequenceClassifier({.labels = labels,
                                           .embedding_size = 3,
                                           .hidden_size = 2,
                                           .pooling = Pooling::attention},
                                          words);
              },
              text),
          saved_kind(
              "keyword",
              [=] {
                return KeywordClassifier({labels, 3}, words);
              },
              text),
          saved_kind(
              "hierarchical",
              [=] {
                return HierarchicalClassifier({labels, 3, 2}, words);
              },
              story),
          saved_kind(
              "entailment",
              [=] {
                return EntailmentClassifier({labels, 3, 2}, words);
              },
              text, question),
          saved_kind(
              "coattention",
              [=] {
                return CoattentionReader({3, 2}, words);
              },
              text, question),
          saved_kind(
              "flow",
              [=] {
                return FlowReader({3, 2}, words);
              },
              text, question),
          saved_kind(
              "cloze",
              [=] {
                return ClozeReader({3, 2}, words);
              },
              text, question),
          saved_kind(
              "memory",
              [=] {
                return MemoryNetwork({3, 2, 4}, words);
              },
              story, question),
          saved_kind("recurrent-language",
                     [=] {
                       return RecurrentLanguageModel({4, 3, 6, 2}, words);
                     }),
          saved_kind("transformer-language",
                     [=] {
                       return TransformerLanguageModel({4, 4, 1, 2}, words);
                     }),
          saved_kind(
              "glimpse",
              [=] {
                return GlimpseClassifier({labels, 2, {2, 2, 2}, 4});
              },
              reshape(arange(48) / 48, {6, 8}))};
}

std::filesystem::path folder_of_format(int version) {
  return fmt::format("{}/format-{}", HEED_FIXTURES, version);
}

}  // namespace

TEST_CASE("a model of every released format opens, and answers as it did") {
  const std::vector<SavedKind> kinds = saved_kinds();
  for (int version = 1; version <= detail::model_format_version; ++version) {
    const std::filesystem::path folder = folder_of_format(version);
    const auto answers = nlohmann::json::parse(contents_of(folder / "answers.json"));
    REQUIRE(answers.size() >= 16);
    for (const auto& saved : answers.items()) {
      CAPTURE(version, saved.key());
      const auto kind = std::ranges::find(kinds, saved.key(), &SavedKind::name);
      REQUIRE(kind != kinds.end());
      const Answer answer = kind->load_and_answer(folder / saved.key());
      CHECK(answer.text == saved.value().at(0).get<std::string>());
      CHECK(answer.number == Approx(saved.value().at(1).get<double>()).epsilon(1e-4));
    }
  }
}

// After adding a kind of model or a format: build/test_models "[record]"
TEST_CASE("save the kinds that the current format lacks", "[.][record]") {
  const std::filesystem::path folder = folder_of_format(detail::model_format_version);
  const std::string before = contents_of(folder / "answers.json");
  auto answers = nlohmann::json::parse(before.empty() ? "{}" : before);
  for (const SavedKind& kind : saved_kinds()) {
    if (answers.contains(kind.name)) continue;
    kind.save(folder / kind.name);
    const Answer answer = kind.load_and_answer(folder / kind.name);
    answers[kind.name] = {answer.text, answer.number};
  }
  write_text(folder / "answers.json", answers.dump(1) + '\n');
}
