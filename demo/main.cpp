// Trains an attention translator from nothing on a toy English-German corpus, and shows what it
// learned on sentences that it never saw.

#include <unistd.h>

#include <algorithm>

#include "datasets/metrics/bleu.hpp"
#include "datasets/toy/translation.hpp"
#include "training/train_translator.hpp"

using namespace heed;

namespace {

Translator learn(const ToyTranslation& toy) {
  const Corpus corpus{toy.train};
  TranslatorRecipe recipe = translator_defaults(Architecture::rnn_attention, corpus);
  recipe.tokenizer.kind = TokenKind::word;
  recipe.model.embedding_size = 64;
  recipe.model.hidden_size = 128;
  recipe.model.dropout = 0.1F;
  recipe.batch_tokens = 512;
  recipe.optimizer.rate = 6e-3F;
  recipe.valid = toy.valid;
  recipe.training.epochs = 8;
  recipe.training.progress = true;
  return train_translator(corpus, recipe).translator;
}

// The longest way that attention moves back through the source between one word and the next. It
// is 0 for a translation that goes word for word.
std::ptrdiff_t longest_jump_back(const AttentionMap& map) {
  const auto columns = std::ssize(map.keys);
  std::ptrdiff_t longest = 0, previous = 0;
  for (std::ptrdiff_t query = 0; query + 2 < std::ssize(map.queries); ++query) {  // not ". </s>"
    const auto row = map.weights.begin() + query * columns;
    const std::ptrdiff_t focus = std::max_element(row, row + columns) - row;
    if (focus + 2 >= columns) continue;
    longest = std::max(longest, previous - focus);
    previous = focus;
  }
  return longest;
}

void show(const Translator& translator, const std::vector<TextPair>& test) {
  const std::vector<std::string> sources = sources_of(test), references = targets_of(test);
  const std::vector<Translation> results = translator.translate(sources, {.attention = true});
  const std::vector<std::string> hypotheses = texts_of(results);

  fmt::print("\nSentences it has never seen:\n\n");
  for (int i = 0; i < 5; ++i) {
    fmt::print("  {}\n  {}\n", sources[i], hypotheses[i]);
    if (hypotheses[i] != references[i]) fmt::print("  (should be: {})\n", references[i]);
    fmt::print("\n");
  }

  // The most reordered of the first few sentences.
  const auto reordered = std::max_element(
      results.begin(), results.begin() + 20, [](const Translation& a, const Translation& b) {
        return longest_jump_back(a.alignment) < longest_jump_back(b.alignment);
      });
  fmt::print("Where it looks in the English while it writes each German word:\n\n{}\n",
             to_terminal(reordered->alignment, {.colour = isatty(STDOUT_FILENO) == 1}));
  fmt::print("BLEU: {:.1f}\n", corpus_bleu(hypotheses, {references}).score);
}

}  // namespace

int main() try {
  const ToyTranslation toy = toy_translation();
  show(learn(toy), toy.test);
  return 0;
} catch (const std::exception& error) {
  fmt::print(stderr, "heed_demo: {}\n", error.what());
  return 1;
}
