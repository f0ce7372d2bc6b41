#include "training/translation_data.hpp"

#include <algorithm>

#include "datasets/option_name.hpp"
#include "models/translation/config_file.hpp"
#include "models/translation/lines.hpp"
#include "training/run_folder.hpp"

namespace heed::detail {
namespace {

constexpr std::size_t shown_pairs = 8;
constexpr std::size_t sampled_pairs = 5000;

std::vector<TextPair> evenly_spread(const std::vector<TextPair>& pairs, std::size_t most) {
  std::vector<TextPair> chosen(std::min(most, pairs.size()));
  for (std::size_t i = 0; i < chosen.size(); ++i) {
    chosen[i] = pairs[i * pairs.size() / chosen.size()];
  }
  return chosen;
}

Tokenizer tokenizer_for(const std::vector<TextPair>& pairs, const TranslatorRecipe& recipe,
                        Progress& progress) {
  if (!recipe.init.empty()) return read_translator_files(recipe.init).tokenizer;
  if (learns_subwords(recipe)) {
    if (const auto saved = tokenizer_to_resume(recipe.training, subwords_file)) return *saved;
  }
  std::vector<std::string> texts = both_sides_of(pairs);
  texts.insert(texts.end(), recipe.model.prefix.empty() ? 0 : pairs.size(), recipe.model.prefix);
  progress.line(fmt::format("training the tokenizer on {} pairs", pairs.size()));
  return Tokenizer::train(texts, recipe.tokenizer, tokenizer_progress(progress));
}

}  // namespace

TranslationData prepare_translation_data(const Corpus& corpus, const TranslatorRecipe& recipe,
                                         Progress& progress) {
  // The split ignores the run's seed, so that runs with different seeds can be compared.
  const CorpusSplit split = recipe.valid.empty() && recipe.hold_out > 0
                                ? hold_out(corpus, recipe.hold_out, 1)
                                : CorpusSplit{corpus.pairs, recipe.valid};

  TranslationData data{tokenizer_for(split.train, recipe, progress)};
  const auto add = [&](const TextPair& text, std::vector<TokenPair>& pairs) {
    TokenPair pair{encode_with_prefix(data.tokenizer, recipe.model.prefix, text.source),
                   data.tokenizer.encode(text.target)};
    if (std::max(std::ssize(pair.source), std::ssize(pair.target)) > recipe.max_length) {
      ++data.too_long;
      return false;
    }
    pairs.push_back(std::move(pair));
    return true;
  };
  for (const TextPair& pair : split.train) {
    if (add(pair, data.train) && data.shown.size() < shown_pairs) data.shown.push_back(pair);
  }
  for (const TextPair& pair : split.held_out) {
    if (add(pair, data.valid)) data.valid_text.push_back(pair);
  }

  if (!data.valid.empty()) data.shown = evenly_spread(data.valid_text, shown_pairs);
  data.train_sample = evenly_spread(split.train, sampled_pairs);

  if (data.train.empty() || (data.valid.empty() && !recipe.valid.empty())) {
    fail("every {} pair is longer than {} tokens; raise {}",
         data.train.empty() ? "training" : "validation", recipe.max_length, option(".max_length"));
  }
  return data;
}

std::string checksum_of(const std::vector<TokenPair>& pairs) {
  std::vector<int> ids;
  for (const TokenPair& pair : pairs) {
    for (const std::vector<int>* side : {&pair.source, &pair.target}) {
      ids.insert(ids.end(), side->begin(), side->end());
      ids.push_back(end_token);
    }
  }
  const std::string_view bytes(reinterpret_cast<const char*>(ids.data()), ids.size() * sizeof(int));
  return fmt::format("{} pairs with {}", pairs.size(), checksum_of(bytes));
}

}  // namespace heed::detail
