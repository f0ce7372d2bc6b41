#include "tutorials/support/pairs.hpp"

#include <algorithm>

#include "models/translation/translate.hpp"
#include "training/seq2seq_task.hpp"

using namespace heed;

namespace {

constexpr std::size_t longest_side = 256;

std::vector<TokenPair> encode_short_pairs(const Tokenizer& tokenizer,
                                          const std::vector<TextPair>& text) {
  std::vector<TokenPair> pairs = encode_pairs(tokenizer, text);
  const std::size_t skipped = std::erase_if(pairs, [](const TokenPair& pair) {
    return std::max(pair.source.size(), pair.target.size()) > longest_side;
  });
  if (skipped > 0) fmt::print("skipped {} pairs longer than {} tokens\n", skipped, longest_side);
  return pairs;
}

TranslatorRecipe defaults_for(const ToyTranslation& text) {
  return translator_defaults(Architecture::rnn_attention, {text.train});
}

}  // namespace

int PairData::width(int for_toy) const {
  return toy ? for_toy : std::max(for_toy, std::min(4 * for_toy, 256));
}

PairData load_pairs(const Lesson& lesson, const PairOptions& options) {
  ToyTranslation text = sentence_pairs(lesson, options.toy_pairs);
  const bool toy = lesson.files.empty();
  const TokenizerOptions tokenizer = toy ? options.tokenizer : defaults_for(text).tokenizer;
  return tokenize_pairs(std::move(text), tokenizer, toy);
}

PairData tokenize_pairs(ToyTranslation text, const TokenizerOptions& tokenizer, bool toy) {
  const Tokenizer trained = Tokenizer::train(both_sides_of(text.train), tokenizer);
  PairData data{.text = std::move(text), .tokenizer = trained, .toy = toy};
  data.train = encode_short_pairs(trained, data.text.train);
  data.valid = encode_short_pairs(trained, data.text.valid);
  if (data.train.empty() || (data.valid.empty() && !data.text.valid.empty())) {
    throw Error(fmt::format("every {} pair is longer than {} tokens",
                            data.train.empty() ? "training" : "validation", longest_side));
  }
  return data;
}

TrainingPlan suited_to(const PairData& data, TrainingPlan plan) {
  if (data.toy) return plan;
  const TranslatorRecipe recipe = defaults_for(data.text);
  plan.rate = recipe.optimizer.rate;
  plan.warmup = recipe.training.schedule.warmup;
  plan.batch_tokens = recipe.batch_tokens;
  return plan;
}

TrainingResult train_model(const Lesson& lesson, const Seq2Seq& model, const PairData& data,
                           const TrainingPlan& plan) {
  const TrainingPlan suited = suited_to(data, plan);
  AdamW optimizer(model.parameters(), {.rate = suited.rate, .beta2 = 0.98F});
  return train(
      model, optimizer,
      seq2seq_task(model, data.train, data.valid, {suited.batch_tokens, suited.loss, lesson.seed}),
      {.epochs = suited.epochs,
       .clip = 1,
       .schedule = {.warmup = suited.warmup, .decay = Decay::linear},
       .seed = lesson.seed,
       .keep = Keep::last,
       .progress = !data.toy});
}

std::vector<std::string> greedy_translations(const Seq2Seq& model, const Tokenizer& tokenizer,
                                             const std::vector<TextPair>& pairs) {
  return texts_of(translate(model, tokenizer, sources_of(pairs), {.beam = 1}));
}

double word_accuracy(const Seq2Seq& model, const PairData& data) {
  return word_accuracy(greedy_translations(model, data.tokenizer, data.text.test), data.text.test);
}

Curve accuracy_by_length(const std::string& name, const Seq2Seq& model, const PairData& data) {
  return accuracy_by_length(name, greedy_translations(model, data.tokenizer, data.text.test),
                            data.text.test);
}
