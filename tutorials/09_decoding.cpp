// Choosing and judging output: five ways to decode one model, and how BLEU and ROUGE count.

#include <heed.hpp>

#include "tutorials/support/translation.hpp"

using namespace heed;

void judge_one_sentence(const Lesson& lesson) {
  const std::string output = "the cat sat on the mat", reference = "the cat sat on a big mat";
  const BleuScore bleu = sentence_bleu(output, {reference});
  const auto [p1, p2, p3, p4] = bleu.precisions;
  fmt::print("BLEU {:.2f}: precisions {:.1f} {:.1f} {:.1f} {:.1f}, brevity penalty {:.3f}\n",
             bleu.score, p1, p2, p3, p4, bleu.brevity_penalty);
  const RougeMeasure rouge = sentence_rouge(output, {reference}).rouge_l;
  fmt::print("ROUGE-L {:.2f}: precision {:.1f}, recall {:.1f}\n\n", rouge.f, rouge.precision,
             rouge.recall);

  const double by_hand =
      100 * std::exp(1 - 7.0 / 6) * std::pow(5.0 / 6 * 3 / 5 * 2 / 4 * 1 / 3, 0.25);
  lesson.claim(std::abs(bleu.score - by_hand) < 0.01 && std::abs(rouge.f - 100.0 * 10 / 13) < 0.01,
               "both scores are those worked by hand");
}

struct Outcome {
  double log_probability, bleu;
};

void tutorial(const Lesson& lesson) {
  judge_one_sentence(lesson);

  // A model that is still unsure of itself. For one that is sure, all methods agree.
  const ToyTranslation data = sentence_pairs(lesson, 2000);
  TranslatorRecipe recipe = small_recipe(lesson, Architecture::rnn_attention, data);
  recipe.training.epochs = lesson.epochs(3, 3, recipe.training.epochs);
  recipe.loss.smoothing = 0;
  const Translator translator = train_translator({data.train}, recipe).translator;

  fmt::print("{:<20} ln p     BLEU   ROUGE-L  {}\n", "", data.test[0].source);
  const auto decode = [&](const std::string& name, TranslateOptions options) {
    options.seed = lesson.seed;
    const std::vector<Translation> results = translator.translate(sources_of(data.test), options);
    const std::vector<std::string> outputs = texts_of(results), references = targets_of(data.test);
    Outcome outcome{0, corpus_bleu(outputs, {references}).score};
    for (const Translation& result : results) outcome.log_probability += result.log_probability;
    outcome.log_probability /= static_cast<double>(results.size());
    if (name.empty()) return outcome;
    fmt::print("{:<20} {:<8.2f} {:<6.1f} {:<8.1f} {}\n", name, outcome.log_probability,
               outcome.bleu, corpus_rouge(outputs, {references}).rouge_l.f, outputs[0]);
    return outcome;
  };
  const Outcome greedy = decode("greedy", {.beam = 1});
  const Outcome beam = decode("beam of 5", {.beam = 5, .length_penalty = 0});
  const Outcome hot = decode("temperature 1", {.sample = true});
  const Outcome cool = decode("temperature 0.5", {.sample = true, .temperature = 0.5F});
  const Outcome mbr = decode("MBR of 16 samples", {.mbr = lesson.brief ? 2 : 16});

  Curve curve;
  for (float temperature : {0.0F, 0.25F, 0.5F, 0.75F, 1.0F, 1.5F, 2.0F}) {
    curve.add(temperature, decode("", {.sample = true, .temperature = temperature}).bleu);
  }
  lesson.save("temperature.svg", to_svg(LineChart{"One sample", "temperature", "BLEU", {curve}}));

  lesson.claim(beam.log_probability > greedy.log_probability,
               "a beam finds likelier sentences than greedy search");
  lesson.claim(cool.bleu > hot.bleu && greedy.bleu > hot.bleu, "heat costs accuracy");
  lesson.claim(mbr.bleu > hot.bleu, "the consensus of many samples beats one");
  lesson.learned("accuracy", word_accuracy(untrained(translator), data.test),
                 word_accuracy(translator, data.test), 0.15);
}

int main(int argc, char** argv) { return run_lesson(argc, argv, tutorial, sentence_pair_files); }
