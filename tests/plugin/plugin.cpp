// heed inside a shared library, which tests/hosting loads.

#include <heed.hpp>

// Trains a translator on three threads, and returns the loss's fall.
extern "C" double train_in_plugin() {
  using namespace heed;
  set_thread_count(3);
  const Corpus corpus = {toy_translation({.train = 60}).train};
  TranslatorRecipe recipe = translator_defaults(Architecture::rnn_attention, corpus);
  recipe.tokenizer.kind = TokenKind::word;
  recipe.model.embedding_size = recipe.model.hidden_size = 64;
  recipe.hold_out = 0;
  recipe.training = {.steps = 4, .validate_every = 1, .catch_interrupt = true};
  const std::vector<Validation> history = train_translator(corpus, recipe).training.history;
  return history.front().train_loss - history.back().train_loss;
}
