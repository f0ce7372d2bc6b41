// Fine-tuning: a pretrained T5 against a model that starts from nothing, on a hundred pairs.

#include <heed.hpp>

#include "tutorials/support/translation.hpp"

using namespace heed;

// The mean of -ln p(right translation).
double sentence_loss(const Translator& translator, const std::vector<std::string>& sources,
                     const std::vector<TextPair>& pairs) {
  const std::vector<double> scores = translator.score(sources, targets_of(pairs));
  return -std::reduce(scores.begin(), scores.end()) / static_cast<double>(scores.size());
}

void tutorial(const Lesson& lesson) {
  const std::string& given = lesson.options.at("--init");
  const std::filesystem::path t5 = given.empty() ? HEED_SOURCE "/downloads/t5-small" : given;
  if (!std::filesystem::exists(t5)) {
    throw Error("this tutorial needs a download: ./run fetch t5-small");
  }

  ToyTranslation data = sentence_pairs(lesson, 100);
  if (lesson.files.empty()) {
    data.test.resize(lesson.brief ? 5 : 100);
    data.valid.resize(10);
  }
  const Corpus corpus{data.train};
  const std::string prefix = lesson.options.at("--prefix").empty() ? "translate English to German:"
                                                                   : lesson.options.at("--prefix");

  const auto bleu = [&](const char* name, const Translator& translator, const std::string& asking) {
    const auto outputs =
        texts_of(translator.translate(sources_of(data.test), {.beam = 1, .prefix = asking}));
    const double score = corpus_bleu(outputs, {targets_of(data.test)}).score;
    fmt::print("{:<14} BLEU {:5.1f}  {}\n", name, score, outputs.back());
    return score;
  };
  fmt::print("{:<27}{}\n{:<27}{}\n", "", data.test.back().source, "should be",
             data.test.back().target);

  TranslatorRecipe small = small_recipe(lesson, Architecture::transformer, data);
  small.training.epochs = lesson.epochs(100, 1, small.training.epochs);
  const double from_nothing = bleu("from nothing", train_translator(corpus, small).translator, "");
  const Translator original = Translator::load(t5);
  const double untouched = bleu("T5 as it is", original, prefix);

  TranslatorRecipe recipe = fine_tuning_defaults(t5, corpus);
  recipe.model.prefix = prefix;
  recipe.freeze = {"shared"};  // the 16 million weights of the vocabulary
  recipe.valid = data.valid;
  recipe.training.epochs = lesson.epochs(3, 3, recipe.training.epochs);
  recipe.training.seed = lesson.seed;
  recipe.training.progress = !lesson.files.empty();
  const TrainedTranslator tuned = train_translator(corpus, recipe);
  const double after = bleu("T5 fine-tuned", tuned.translator, prefix);

  const Translation shown =
      tuned.translator.translate({pair_to_show(data.test).source}, {.attention = true})[0];
  lesson.save("attention.svg", to_svg({shown.alignment}));
  lesson.save("attention.html", to_html({attention_example(shown.text, shown)}));

  lesson.claim(after > untouched + 5,
               "a hundred pairs teach T5 this corpus's way of putting things");
  lesson.claim(untouched > from_nothing + 10, "they are far too few to learn German from");
  std::vector<std::string> asked = sources_of(data.test);
  for (std::string& source : asked) source.insert(0, prefix + ' ');
  lesson.learned("loss", sentence_loss(original, asked, data.test),
                 sentence_loss(tuned.translator, sources_of(data.test), data.test), -0.5);
}

int main(int argc, char** argv) {
  return run_lesson(argc, argv, tutorial,
                    {sentence_pair_files.files,
                     {{"--init", "Another T5 folder than downloads/t5-small"},
                      {"--prefix", "Another task than English to German"}}});
}
