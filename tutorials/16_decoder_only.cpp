// The decoder-only Transformer: one stack, one task, predict the next token.

#include <heed.hpp>

#include "tutorials/support/running_text.hpp"

using namespace heed;

constexpr int digits = 5;

// "31415>51413"
std::string reversal() {
  std::string number;
  for (int i = 0; i < digits; ++i) number += static_cast<char>('0' + default_random().below(10));
  return number + '>' + std::string(number.rbegin(), number.rend());
}

// The share of new numbers that the model reverses, as the continuation of a prompt.
double share_reversed(const LanguageModel& model) {
  int right = 0;
  for (int trial = 0; trial < 100; ++trial) {
    const std::string line = reversal(), prompt = '\n' + line.substr(0, digits + 1);
    right += model.generate(prompt, {.tokens = digits, .temperature = 0}) == line.substr(digits + 1)
                 ? 1
                 : 0;
  }
  return right / 100.0;
}

TransformerLanguageModel trained(const Lesson& lesson, const TransformerLanguageModelConfig& config,
                                 const RunningText& text, const Tokenizer& tokenizer) {
  const bool toy = lesson.files.empty();
  TransformerLanguageModel model(config, tokenizer);
  AdamW optimizer(model.parameters(), {.rate = 0.003F, .beta2 = 0.99F, .weight_decay = 0.1F});
  train(model, optimizer,
        text_task(model, text.train, text.valid, {.batch = toy ? 24 : 12, .seed = lesson.seed}),
        {.epochs = std::max(lesson.chosen_epochs, 1),
         .steps = lesson.chosen_epochs > 0 ? 0
                  : toy                    ? 5000
                                           : 2000,
         .clip = 1,
         .schedule = {.warmup = 100, .decay = Decay::linear},
         .seed = lesson.seed,
         .validate_every = 500,
         .progress = !toy});
  return model;
}

void tutorial(const Lesson& lesson) {
  const RunningText text = running_text(lesson, 10'000, reversal);
  const Tokenizer tokenizer =
      Tokenizer::train({text.train}, {.kind = TokenKind::character, .keep_lines = true});
  const std::vector<int> valid = tokenizer.encode(text.valid);

  if (!lesson.files.empty()) {
    const TransformerLanguageModelConfig config{
        .context = 64, .size = 128, .layers = 4, .heads = 4};
    const double before = TransformerLanguageModel(config, tokenizer).mean_loss(valid);
    const auto model = saved_and_loaded(lesson, trained(lesson, config, text, tokenizer));
    const std::string sample =
        model.generate("\n", {.tokens = 300, .temperature = 0.8F, .seed = lesson.seed});
    fmt::print("{}\n\nvalidation loss {:.3f}\n", sample, model.mean_loss(valid));
    save_attention(lesson, "attention", model.attention(sample));
    return lesson.learned("loss", before, model.mean_loss(valid), -1);
  }

  TransformerLanguageModelConfig config{.context = 12, .size = 48, .layers = 2, .heads = 4};
  const double before = share_reversed(TransformerLanguageModel(config, tokenizer));
  const auto model = saved_and_loaded(lesson, trained(lesson, config, text, tokenizer));
  const double after = share_reversed(model);
  fmt::print("31415>{}\n", model.generate("\n31415>", {.tokens = digits, .temperature = 0}));
  fmt::print("seeing 12 characters: validation loss {:.2f}, numbers reversed {:.2f}\n",
             model.mean_loss(valid), after);
  const AttentionExample seen = model.attention("\n27183>38172");
  lesson.save("attention.html", to_html({seen}));
  std::vector<AttentionMap> heads;
  for (const AttentionLayer& layer : seen.layers) {
    heads.insert(heads.end(), layer.heads.begin(), layer.heads.end());
  }
  lesson.save("attention.svg", to_svg(heads, {.columns = config.heads}));

  if (!lesson.brief) {
    config.context = 4;
    const TransformerLanguageModel near = trained(lesson, config, text, tokenizer);
    const double blinkered = share_reversed(near);
    fmt::print("seeing  4 characters: validation loss {:.2f}, numbers reversed {:.2f}\n",
               near.mean_loss(valid), blinkered);
    lesson.claim(
        after > 0.95 && blinkered < 0.05,
        "predicting the next character teaches it to reverse, if it can attend far enough");
  }
  lesson.learned("accuracy", before, after, 0.5);
}

int main(int argc, char** argv) { return run_lesson(argc, argv, tutorial, {text_files}); }
