// A chatbot: the translator's code unchanged, translating what was said into what to say.

#include <heed.hpp>

#include "tutorials/support/translation.hpp"

using namespace heed;

// The share of questions that get one of their topic's replies, with `context` turns in view.
double fitting_share(const Translator& bot, const std::vector<ChatQuestion>& questions,
                     int context) {
  double fitting = 0;
  for (const ChatQuestion& question : questions) {
    const std::string reply = bot.translate({dialogue_prompt(question.turns, context)})[0].text;
    fitting += static_cast<double>(std::ranges::count(question.fitting, reply));
  }
  return fitting / static_cast<double>(questions.size());
}

void talk(const Lesson& lesson, const Translator& bot) {
  Conversation conversation(bot, {.attention = true});
  std::vector<AttentionExample> examples;
  for (const char* line : {"HELLO THERE", "do you know a joke about penguins", "Another one!",
                           "I'm so hungry...", "yes please", "thanks, bye"}) {
    const Translation reply = conversation.say(line);
    fmt::print("> {}\n{}\n", line, reply.text);
    examples.push_back(attention_example(line, reply));
    if (examples.size() == 3) lesson.save("attention.svg", to_svg({reply.alignment}));
  }
  lesson.save("attention.html", to_html(examples));
  bot.save(lesson.folder / "model");
  fmt::print("talk to it: build/heed chat {}\n", (lesson.folder / "model").string());
}

// Real dialogue has no list of right replies, so the measure is perplexity.
void own_dialogues(const Lesson& lesson) {
  const auto read = [&](const Lesson::Paths& files) {
    return dialogue_corpus(read_dialogues(only_file(files), lesson.text()));
  };
  if (!lesson.test.empty()) throw Error("this tutorial takes --valid, but not --test");
  const Corpus corpus = read(lesson.files);
  TranslatorRecipe recipe = translator_defaults(Architecture::transformer, corpus);
  if (!lesson.valid.empty()) recipe.valid = read(lesson.valid).pairs;
  recipe.training.epochs = lesson.epochs(0, 0, recipe.training.epochs);
  recipe.training.seed = lesson.seed;
  recipe.training.progress = true;
  const TrainedTranslator trained = train_translator(corpus, recipe);
  talk(lesson, trained.translator);
  const double guessing = trained.translator.tokenizer().size();
  lesson.learned("perplexity", guessing,
                 std::exp(trained.training.history.back().valid_loss.value_or(NAN)), -1);
}

void tutorial(const Lesson& lesson) {
  if (!lesson.files.empty()) return own_dialogues(lesson);

  const ToyChat chat = toy_chat(lesson.seed);
  const Corpus corpus = dialogue_corpus(chat.train, {.context = 2, .replies = Replies::alternate});
  fmt::print("{} pairs, such as\n  {}\n  {}\n", corpus.pairs.size(), corpus.pairs[1].source,
             corpus.pairs[1].target);

  TranslatorRecipe recipe = translator_defaults(Architecture::transformer, corpus);
  recipe.tokenizer = {.kind = TokenKind::word, .vocab_size = 2000};
  recipe.model.embedding_size = 64;
  recipe.model.encoder_layers = recipe.model.decoder_layers = 1;
  recipe.model.feed_forward_size = 128;
  recipe.model.dropout = 0.1F;
  recipe.loss.word_dropout = 0.2F;
  recipe.optimizer.rate = 0.005F;
  recipe.hold_out = 0;
  recipe.training.epochs = lesson.epochs(25, 6, 0);
  recipe.training.seed = lesson.seed;
  const Translator bot = train_translator(corpus, recipe).translator;
  talk(lesson, bot);

  const double valid = fitting_share(bot, chat.valid, 2), test = fitting_share(bot, chat.test, 2);
  const double forgetful = fitting_share(bot, chat.test, 1);
  fmt::print(
      "fitting replies to unseen wordings: validation {:.2f}, test {:.2f}; with no context "
      "{:.2f}\n",
      valid, test, forgetful);
  lesson.claim(test >= 0.8, "at least 80% of unseen wordings get a fitting reply");
  lesson.claim(test > forgetful + 0.05, "follow-up questions need the context");
  lesson.learned("accuracy",
                 fitting_share(untrained(bot), {chat.test.begin(), chat.test.begin() + 20}, 2),
                 test, lesson.brief ? 0.3 : 0.7);
}

int main(int argc, char** argv) {
  return run_lesson(argc, argv, tutorial,
                    {"Your own dialogues: one turn a line, and a blank line between dialogues"});
}
