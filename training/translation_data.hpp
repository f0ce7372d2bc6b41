#pragma once

#include "datasets/batching.hpp"
#include "training/progress.hpp"
#include "training/recipe_run.hpp"
#include "training/train_translator.hpp"

namespace heed::detail {

// A corpus made ready for training: split, tokenized, and without its over-long pairs.
struct TranslationData {
  Tokenizer tokenizer;
  std::vector<TokenPair> train = {};
  std::vector<TokenPair> valid = {};
  std::vector<TextPair> valid_text = {};    // the same pairs as `valid`
  std::vector<TextPair> shown = {};         // in the report: validation pairs, if there are any
  std::vector<TextPair> train_sample = {};  // a few thousand training pairs, evenly spread
  int too_long = 0;
};

inline bool learns_subwords(const TranslatorRecipe& recipe) {
  return recipe.init.empty() && recipe.tokenizer.kind == TokenKind::bpe;
}

TranslationData prepare_translation_data(const Corpus& corpus, const TranslatorRecipe& recipe,
                                         Progress& progress);

// A checksum, by which a resumed run knows that it has the same data.
std::string checksum_of(const std::vector<TokenPair>& pairs);

}  // namespace heed::detail
