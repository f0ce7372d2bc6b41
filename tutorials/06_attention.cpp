// Attention: the decoder looks back at the source before each word.

#include <heed.hpp>

#include "tutorials/support/translation.hpp"

using namespace heed;

// Draws the network's attention beside EM's alignment. Returns the share of the output's words for
// which the two pick the same source word or its neighbour.
double compare_with_em(const Lesson& lesson, const Translator& translator,
                       const ToyTranslation& data) {
  const Tokenizer& tokenizer = translator.tokenizer();
  WordAligner aligner(encode_pairs(tokenizer, data.train));
  for (int round = 0; round < 5; ++round) aligner.improve_model1();
  for (int round = 0; round < 3; ++round) aligner.improve_model2();

  double agreed = 0, words = 0;
  const TextPair shown = pair_to_show(data.test);
  for (const TextPair& text : data.test) {
    TokenPair pair = encode_pairs(tokenizer, {text})[0];
    const int rows = static_cast<int>(pair.target.size()),
              columns = static_cast<int>(pair.source.size());
    const Tensor counted = narrow(aligner.alignment(pair), 1, 1, columns);  // without null_word
    const auto row_labels = tokenizer.tokens(pair.target);
    const auto column_labels = tokenizer.tokens(pair.source);

    pair.source.push_back(end_token);
    pair.target.push_back(end_token);
    const Tensor weights =
        attention_weights(translator.model(), pair.source, pair.target)[0].weights;
    const Tensor learned = narrow(narrow(squeeze(weights, 0), 0, 0, rows), 1, 0, columns);

    const Tensor apart = abs(to_tensor(argmax(learned)) - to_tensor(argmax(counted)));
    agreed += sum(to_tensor(apart <= 1)).item();
    words += rows;
    if (text != shown) continue;
    lesson.save("alignment.svg",
                to_svg({{row_labels, column_labels, learned.to_vector(), "attention"},
                        {row_labels, column_labels, counted.to_vector(), "EM, Model 2"}},
                       {.columns = 2}));
  }
  return agreed / words;
}

void tutorial(const Lesson& lesson) {
  const ToyTranslation data = sentence_pairs(lesson);
  const auto trained = [&](Architecture architecture, float teacher_forcing) {
    TranslatorRecipe recipe = small_recipe(lesson, architecture, data);
    recipe.loss.teacher_forcing = teacher_forcing;
    return train_translator({data.train}, recipe);
  };

  const TrainedTranslator attentive = trained(Architecture::rnn_attention, 1);
  const Translator& translator = attentive.translator;
  const Curve with = accuracy_by_length("attention", translator, data.test);
  const double agreement = compare_with_em(lesson, translator, data);
  fmt::print("attention is within one word of EM's choice for {:.0f}% of words\n", 100 * agreement);

  if (!lesson.brief) {
    const Curve without =
        accuracy_by_length("one vector", trained(Architecture::rnn, 1).translator, data.test);
    lesson.save("accuracy.svg", to_svg(LineChart{"With and without attention",
                                                 "words in the source",
                                                 "word accuracy",
                                                 {with, without}}));

    const TrainedTranslator unforced = trained(Architecture::rnn_attention, 0);
    LineChart chart{"Teacher forcing", "epoch", "validation loss", {{"on"}, {"off"}}};
    for (const Validation& v : attentive.training.history) {
      chart.curves[0].add(v.epoch, v.valid_loss.value_or(NAN));
    }
    for (const Validation& v : unforced.training.history) {
      chart.curves[1].add(v.epoch, v.valid_loss.value_or(NAN));
    }
    fmt::print("teacher forcing on:  first validation loss {:.2f}, final accuracy {:.2f}\n",
               chart.curves[0].y[0], word_accuracy(translator, data.test));
    fmt::print("teacher forcing off: first validation loss {:.2f}, final accuracy {:.2f}\n",
               chart.curves[1].y[0], word_accuracy(unforced.translator, data.test));
    lesson.save("forcing.svg", to_svg(chart));

    lesson.claim(with.y.back() > 0.9 && with.y.back() > without.y.back() + 0.3,
                 "attention keeps long sentences accurate");
    lesson.claim(agreement > 0.6, "attention and EM mostly find the same alignment");
    lesson.claim(chart.curves[0].y[0] < chart.curves[1].y[0],
                 "teacher forcing gives a quicker start");
  }
  lesson.learned("accuracy", word_accuracy(untrained(translator), data.test),
                 word_accuracy(translator, data.test), 0.15);
}

int main(int argc, char** argv) { return run_lesson(argc, argv, tutorial, sentence_pair_files); }
