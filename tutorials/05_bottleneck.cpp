// The bottleneck: an encoder-decoder that squeezes a whole sentence into one vector.

#include <heed.hpp>

#include "tutorials/support/translation.hpp"

using namespace heed;

void tutorial(const Lesson& lesson) {
  const ToyTranslation data = sentence_pairs(lesson);
  TranslatorRecipe recipe = small_recipe(lesson, Architecture::rnn, data);
  const Translator narrow = train_translator({data.train}, recipe).translator;

  const auto [shortest, longest] =
      std::ranges::minmax(data.test, {}, [](const TextPair& pair) { return pair.source.size(); });
  for (const TextPair& pair : {shortest, longest}) {
    fmt::print("source:    {}\noutput:    {}\nshould be: {}\n\n", pair.source,
               narrow.translate({pair.source}, {.beam = 1})[0].text, pair.target);
  }

  LineChart chart{"One vector for the whole sentence", "words in the source", "word accuracy"};
  const auto measure = [&](const Translator& translator) {
    const std::string name = fmt::format("a vector of {}", translator.config().hidden_size);
    chart.curves.push_back(accuracy_by_length(name, translator, data.test));
  };
  measure(narrow);
  if (!lesson.brief) {
    recipe.model.hidden_size *= 2;
    measure(train_translator({data.train}, recipe).translator);
  }
  lesson.save("accuracy.svg", to_svg(chart));

  const auto falls = [](const Curve& curve) { return curve.y.front() - curve.y.back() > 0.15; };
  lesson.claim(std::ranges::all_of(chart.curves, falls),
               "accuracy falls as sentences grow, at both sizes");
  lesson.learned("accuracy", word_accuracy(untrained(narrow), data.test),
                 word_accuracy(narrow, data.test), 0.15);
}

int main(int argc, char** argv) { return run_lesson(argc, argv, tutorial, sentence_pair_files); }
