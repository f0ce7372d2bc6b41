// Key, value, predict: a language model that attends to its own last few states.

#include <heed.hpp>

#include "tutorials/support/running_text.hpp"

using namespace heed;

// Eight made-up names, then the same eight again. They cannot be learned by heart, so they must be
// copied, and they are more than a small LSTM learns to carry in its state.
std::string echo() {
  std::string names;
  for (int i = 0; i < 8; ++i) names += made_up_word(1) + ' ';
  return names + "echo " + names;
}

void tutorial(const Lesson& lesson) {
  const bool toy = lesson.files.empty();
  const RunningText text = running_text(lesson, 11'000, echo);
  const Tokenizer tokenizer = Tokenizer::train({text.train}, {.kind = TokenKind::word,
                                                              .vocab_size = 10'000,
                                                              .min_count = 3,
                                                              .lowercase = true,
                                                              .keep_lines = true});
  fmt::print("a vocabulary of {}\n", tokenizer.size());

  const std::string names = "ba di fo mu ge la po ti";
  LineChart chart{"Validation perplexity", "epoch", "perplexity"};
  const auto trained = [&](const char* name, int window, StateRoles roles) {
    RecurrentLanguageModelConfig config{.window = window, .roles = roles};
    if (toy) {
      config = {
          .embedding_size = 24, .hidden_size = 48, .window = window, .roles = roles, .dropout = 0};
    }
    const RecurrentLanguageModel model(config, tokenizer);
    AdamW optimizer(model.parameters(),
                    {.rate = toy ? 0.02F : 0.005F, .weight_decay = toy ? 0 : 0.1F});
    const TrainingResult result =
        train(model, optimizer,
              text_task(model, text.train, text.valid, {.batch = 16, .seed = lesson.seed}),
              {.epochs = lesson.epochs(6, 3, 8),
               .clip = 1,
               .schedule = {.warmup = 50, .decay = Decay::linear},
               .seed = lesson.seed,
               .progress = !toy});

    Curve& curve = chart.curves.emplace_back(Curve{name});
    for (const Validation& v : result.history) {
      curve.add(v.epoch, std::exp(v.valid_loss.value_or(NAN)));
    }
    const RecurrentLanguageModel loaded = saved_and_loaded(lesson, model, name);
    const double perplexity = std::exp(loaded.mean_loss(tokenizer.encode(text.valid)));
    const std::string prompt =
        toy ? "\n" + names + " echo" : text.valid.substr(0, text.valid.find('\n', 20));
    fmt::print("{:<18} {:>8} weights, perplexity {:6.2f}\n  {} → {}\n", name,
               model.parameter_count(), perplexity, normalize_text(prompt),
               normalize_text(loaded.generate(prompt, {.tokens = 8, .temperature = 0})));
    if (roles == StateRoles::key_value_predict) {
      save_attention(lesson, "attention", loaded.attention(toy ? prompt + " " + names : prompt));
    }
    return perplexity;
  };
  const int window = toy ? 9 : 5;
  const double lstm = lesson.brief ? 0 : trained("LSTM", 0, StateRoles::plain);
  const double plain = lesson.brief ? 0 : trained("attention", window, StateRoles::plain);
  const double key_value = lesson.brief ? 0 : trained("key-value", window, StateRoles::key_value);
  const double three = trained("key-value-predict", window, StateRoles::key_value_predict);
  lesson.save("perplexity.svg", to_svg(chart));

  lesson.claim(std::max({plain, key_value, three}) < 0.6 * lstm,
               "every kind of attention beats the LSTM alone");
  lesson.learned("perplexity", tokenizer.size(), three, -40);  // from that of an even guess
}

int main(int argc, char** argv) { return run_lesson(argc, argv, tutorial, {text_files}); }
