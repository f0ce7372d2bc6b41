// Two-way attention: does one sentence follow from another?

#include <heed.hpp>

#include "tutorials/support/supervised.hpp"

using namespace heed;

// The premise says where five animals are. The hypothesis is about one animal.
SentencePair farmyard() {
  std::vector<std::string> animals = {"fox", "owl", "hare", "mole", "goat", "duck",
                                      "cat", "hen", "cow",  "pig",  "dog",  "ram"};
  std::vector<std::string> places = {"inside", "outside"};
  default_random().shuffle(animals);
  default_random().shuffle(places);
  const int chosen = default_random().below(5), kind = default_random().below(3);

  SentencePair pair;
  for (int i = 0; i < 5; ++i) {
    pair.premise += fmt::format("{}{} {}", i == 0 ? "" : ", ", animals[i],
                                i == chosen ? places[0] : any_of(places));
  }
  pair.hypothesis =
      fmt::format("the {} is {}", animals[kind == 2 ? 5 : chosen], places[kind == 1 ? 1 : 0]);
  pair.label = kind == 0 ? "follows" : kind == 1 ? "contradicts" : "cannot tell";
  return pair;
}

void tutorial(const Lesson& lesson) {
  const bool toy = lesson.files.empty();
  const auto data = toy ? generated(10000, farmyard) : read_splits(lesson, [&](const auto& file) {
    return read_sentence_pairs(file, lesson.text());
  });
  std::vector<std::string> texts;
  for (const SentencePair& pair : data.train) {
    texts.insert(texts.end(), {pair.premise, pair.hypothesis});
  }
  const Tokenizer tokenizer = Tokenizer::train(
      texts, {.kind = TokenKind::word, .vocab_size = 50'000, .min_count = 2, .lowercase = true});

  double before = 0;
  const auto trained = [&](const char* name, PairAttention attention) {
    EntailmentClassifierConfig config{.labels = labels_of(data.train), .attention = attention};
    config.matching = lesson.choice<bool>("--form", {{"matching", true}, {"paper", false}});
    if (toy) config = {config.labels, 32, 32, attention, 0};
    const EntailmentClassifier model(config, tokenizer);
    before = accuracy(model, data.test);
    fit(lesson, model, data, {.epochs = lesson.epochs(12, 7, 20), .rate = 0.005F});

    const auto denial = std::ranges::find(data.test, "contradicts", &SentencePair::label);
    const SentencePair& pair = denial == data.test.end() ? data.test[0] : *denial;
    const Prediction prediction =
        saved_and_loaded(lesson, model).predict(pair.premise, pair.hypothesis);
    if (attention == PairAttention::two_way) {
      fmt::print("\"{}\", so \"{}\"? {}\n", pair.premise, pair.hypothesis, prediction.answer);
      save_attention(lesson, "attention", prediction.attention);
    }
    fmt::print("{:<21} test accuracy {:.1f}%\n", name, 100 * accuracy(model, data.test));
    return accuracy(model, data.test);
  };
  const double none = lesson.brief ? 0 : trained("conditional encoding:", PairAttention::none);
  const double one_way = lesson.brief ? 0 : trained("word by word:", PairAttention::word_by_word);
  const double two_way = trained("two-way:", PairAttention::two_way);

  lesson.claim(std::min(one_way, two_way) > std::max(0.9, none + 0.1),
               "attention finds what one state cannot hold");
  lesson.learned("accuracy", before, two_way, 0.15);
}

int main(int argc, char** argv) {
  return run_lesson(
      argc, argv, tutorial,
      {"Your own pairs: SICK's TSV, or one with the columns premise, hypothesis and label",
       {{"--form", "matching, or paper for the model exactly as published"}}});
}
