// A sequence classifier, and word vectors: knowing words that training never shows.

#include <fmt/ranges.h>

#include <heed.hpp>

#include "tutorials/support/supervised.hpp"

using namespace heed;

using Words = std::vector<std::string>;

const Words things = {"soup", "film", "room", "book", "trip"};
const Words seen_good = {"good", "great", "lovely", "fine"},
            unseen_good = {"superb", "splendid", "charming"};
const Words seen_bad = {"bad", "awful", "poor", "dull"},
            unseen_bad = {"dreadful", "dismal", "shoddy"};

LabelledText review(const Words& good, const Words& bad) {
  const bool is_good = default_random().below(2) == 0, negated = default_random().below(2) == 0;
  const std::string thing = any_of(things), word = any_of(is_good ? good : bad);
  return {fmt::format("the {} was {}{}", thing, negated ? "not " : "", word),
          is_good != negated ? "liked" : "disliked"};
}

// A stand-in for a GloVe file: words of like meaning get like vectors.
std::string toy_vectors() {
  std::string file;
  const auto add = [&](std::initializer_list<Words> lists) {
    const Tensor meaning = randn({16});
    for (const Words& words : lists) {
      for (const std::string& word : words) {
        file += fmt::format("{} {:.3f}\n", word,
                            fmt::join((meaning + 0.3F * randn({16})).to_vector(), " "));
      }
    }
  };
  add({seen_good, unseen_good});
  add({seen_bad, unseen_bad});
  add({things});
  return file;
}

SequenceClassifier new_classifier(SequenceClassifierConfig config,
                                  const std::vector<LabelledText>& examples,
                                  const std::string& vector_file, bool frozen) {
  const WordVectors vectors = vector_file.empty() ? WordVectors() : read_word_vectors(vector_file);
  Words texts = vectors.words;  // the vocabulary must have them, or they would be unknown
  for (const LabelledText& example : examples) texts.push_back(example.text);
  if (!vector_file.empty()) config.embedding_size = vectors.values.size(1);
  config.labels = labels_of(examples);

  SequenceClassifier model(config,
                           Tokenizer::train(texts, {.kind = TokenKind::word,
                                                    .vocab_size = 250'000,
                                                    .min_count = vector_file.empty() ? 2 : 1,
                                                    .lowercase = true}));
  if (!vector_file.empty()) model.use_vectors(vectors, frozen);
  return model;
}

void own_texts(const Lesson& lesson) {
  const auto data = read_splits(
      lesson, [&](const auto& file) { return read_labelled_texts(file, lesson.format); });
  const SequenceClassifierConfig config{
      .embedding_size = 256,
      .hidden_size = 64,
      .cell = lesson.choice<CellType>("--cell", {{"lstm", CellType::lstm}, {"gru", CellType::gru}}),
      .pooling = lesson.choice<Pooling>(
          "--pooling",
          {{"attention", Pooling::attention}, {"max", Pooling::max}, {"last", Pooling::last}}),
      .dropout = 0.6F,
      .word_dropout = 0.1F};
  const bool frozen = lesson.choice<bool>("--embedding", {{"tuned", false}, {"frozen", true}});
  const SequenceClassifier model =
      new_classifier(config, data.train, lesson.options.at("--vectors"), frozen);
  const double before = accuracy(model, data.test);
  fit(lesson, model, data, {.epochs = lesson.epochs(0, 0, 12)});
  save_attention(lesson, "attention",
                 saved_and_loaded(lesson, model).predict(data.test[0].text).attention);
  fmt::print("test accuracy {:.1f}%\n", 100 * accuracy(model, data.test));
  lesson.learned("accuracy", before, accuracy(model, data.test), 1);
}

void tutorial(const Lesson& lesson) {
  if (!lesson.files.empty()) return own_texts(lesson);
  auto data = generated(600, [] { return review(seen_good, seen_bad); });
  const std::vector<LabelledText> familiar = data.test;
  for (LabelledText& example : data.test) example = review(unseen_good, unseen_bad);
  lesson.save("vectors.txt", toy_vectors());

  const SequenceClassifierConfig config{.embedding_size = 16,
                                        .hidden_size = 16,
                                        .pooling = Pooling::attention,
                                        .dropout = 0.1F,
                                        .word_dropout = 0};
  const SequenceClassifier plain = new_classifier(config, data.train, "", false);
  const SequenceClassifier informed =
      new_classifier(config, data.train, lesson.folder / "vectors.txt", true);
  const double before = accuracy(informed, data.test);
  for (const SequenceClassifier* model : {&plain, &informed}) {
    fit(lesson, *model, data, {.epochs = lesson.epochs(10, 10, 0), .rate = 0.02F});
    fmt::print("{:<16} accuracy {:.2f} on the words of training, {:.2f} on their synonyms\n",
               model == &plain ? "without vectors:" : "with vectors:", accuracy(*model, familiar),
               accuracy(*model, data.test));
  }

  const Prediction prediction =
      saved_and_loaded(lesson, informed).predict("The soup was not dreadful");
  fmt::print("\"{}\": {}\n", prediction.attention.title, prediction.answer);
  save_attention(lesson, "attention", prediction.attention);
  lesson.claim(accuracy(plain, familiar) > 0.95 && accuracy(plain, data.test) < 0.6,
               "without vectors, a new word is a guess");
  lesson.claim(accuracy(informed, data.test) > 0.95,
               "with them, what is learned of one word holds for its synonyms");
  lesson.learned("accuracy", before, accuracy(informed, data.test), 0.25);
}

int main(int argc, char** argv) {
  return run_lesson(
      argc, argv, tutorial,
      {"Your own texts: a label, a space and a text on each line, or a table of the two",
       {{"--vectors", "A GloVe or word2vec text file"},
        {"--embedding", "With --vectors: tuned or frozen"},
        {"--cell", "lstm or gru"},
        {"--pooling", "attention, max or last"}}});
}
