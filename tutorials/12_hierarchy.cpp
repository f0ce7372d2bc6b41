// Hierarchical attention: words into sentences into documents, and characters into words.

#include <heed.hpp>

#include "tutorials/support/supervised.hpp"

using namespace heed;

// The baseline: a weight for each word and label, summed over the words that a document has.
struct BagOfWords : TextModel {
  std::vector<std::string> labels;
  Embedding weights;

  BagOfWords(std::vector<std::string> names, const Tokenizer& words)
      : TextModel(words),
        labels(std::move(names)),
        weights(child("weights",
                      Embedding(words.size(), std::ssize(labels),
                                {zeros({words.size(), static_cast<int>(labels.size())})}))) {}

  struct Encoded {
    Ids words;
    int label;
  };
  Encoded encode(const Document& document) const {
    std::set<int> words;
    for (const std::string& part : document.parts) {
      for (int id : ids_of(part)) words.insert(id);
    }
    const int label = std::ranges::find(labels, document.label) - labels.begin();
    return {Ids(std::vector(words.begin(), words.end())), label};
  }
  Loss loss(const std::vector<Encoded>& batch) const {
    Loss total;
    for (const Encoded& one : batch) {
      total = total + cross_entropy(sum(weights(one.words), 0), Ids::full({}, one.label));
    }
    return total;
  }
  int count_right(const std::vector<Encoded>& batch) const {
    return std::ranges::count_if(batch, [&](const Encoded& one) {
      return argmax(sum(weights(one.words), 0))[0] == one.label;
    });
  }
};

// An evening out, with as much praise as blame. Only the sentence about the film counts.
Document evening_out() {
  std::vector<std::string> subjects = {"film", "dinner", "weather", "seat"};
  default_random().shuffle(subjects);
  Document document;
  for (std::size_t i = 0; i < subjects.size(); ++i) {
    const std::string word =
        i % 2 == 0 ? any_of({"good", "great", "lovely"}) : any_of({"bad", "awful", "dull"});
    document.parts.push_back(fmt::format(
        "{} the {} was {}", any_of({"I thought", "we agreed that", "to me"}), subjects[i], word));
    if (subjects[i] == "film") document.label = i % 2 == 0 ? "liked" : "disliked";
  }
  default_random().shuffle(document.parts);
  return document;
}

// Five made-up words. One begins with z and one ends with k: are they the same word?
Document spelling() {
  Document document;
  for (int i = 0; i < 5; ++i) document.parts.push_back(made_up_word(2));
  const bool same = default_random().below(2) == 0;
  document.parts[0].insert(0, "z");
  document.parts[same ? 0 : 1] += "k";
  document.label = same ? "same" : "different";
  default_random().shuffle(document.parts);
  return document;
}

struct Outcome {
  double before, hierarchy, bag;
};

Outcome compare(const Lesson& lesson, const std::string& name, const Splits<Document>& data,
                TokenKind kind) {
  std::vector<std::string> texts;
  for (const Document& document : data.train) {
    texts.insert(texts.end(), document.parts.begin(), document.parts.end());
  }
  const bool toy = lesson.files.empty();
  const Tokenizer tokenizer = Tokenizer::train(
      texts, {.kind = kind, .vocab_size = 20'000, .min_count = 5, .lowercase = true});
  HierarchicalClassifierConfig config{
      .labels = labels_of(data.train), .dropout = 0.3F, .word_dropout = 0.3F};
  if (toy) config = {config.labels, 16, 16, 0, 0};

  const BagOfWords bag(config.labels, tokenizer);
  fit(lesson, bag, data, {.epochs = 10});
  const HierarchicalClassifier model(config, tokenizer);
  const double before = accuracy(model, data.test);
  fit(lesson, model, data,
      {.epochs = lesson.epochs(15, 8, 8), .rate = toy ? 0.01F : 0.005F, .batch = toy ? 32 : 16});

  const Outcome outcome{before, accuracy(model, data.test), accuracy(bag, data.test)};
  fmt::print("{:<11} test accuracy {:.1f}% for the hierarchy, {:.1f}% for a bag\n", name + ":",
             100 * outcome.hierarchy, 100 * outcome.bag);
  const AttentionExample seen =
      saved_and_loaded(lesson, model, name).predict(data.test[0].parts).attention;
  lesson.save(name + ".html", to_html({seen}));

  // The parts' weights, and those within the heaviest part.
  AttentionMap parts = seen.layers.back().heads[0];
  if (parts.weights.empty()) return outcome;
  AttentionMap within =
      seen.layers[std::ranges::max_element(parts.weights) - parts.weights.begin()].heads[0];
  for (AttentionMap* map : {&parts, &within}) std::swap(map->queries, map->keys);  // one column
  lesson.save(name + ".svg", to_svg({parts, within}, {.columns = 2}));
  return outcome;
}

void tutorial(const Lesson& lesson) {
  if (!lesson.files.empty()) {
    const auto data =
        read_splits(lesson, [&](const auto& file) { return read_documents(file, lesson.text()); });
    const Outcome outcome = compare(lesson, "documents", data, TokenKind::word);
    return lesson.learned("accuracy", outcome.before, outcome.hierarchy, 1);
  }
  const Outcome words = compare(lesson, "words", generated(4000, evening_out), TokenKind::word);
  lesson.claim(words.hierarchy > 0.95 && words.bag < 0.6,
               "only the hierarchy knows which sentence a word is in");
  if (!lesson.brief) {
    const Outcome letters =
        compare(lesson, "characters", generated(2000, spelling), TokenKind::character);
    lesson.claim(letters.hierarchy > 0.95 && letters.bag < 0.6,
                 "the same layers build words from characters");
  }
  lesson.learned("accuracy", words.before, words.hierarchy, 0.3);
}

int main(int argc, char** argv) {
  return run_lesson(argc, argv, tutorial,
                    {R"(Your own documents: JSON Lines of {"label": "...", "sentences": [...]})"});
}
