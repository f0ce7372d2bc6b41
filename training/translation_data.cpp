#include "training/translation_data.hpp"

#include <zlib.h>

#include <algorithm>

#include "models/lines.hpp"
#include "models/translation/config_file.hpp"
#include "training/exchange.hpp"
#include "training/run_folder.hpp"

namespace heed::detail {
namespace {

constexpr std::size_t shown_pairs = 8;

// A resumed run keeps its subwords, as another release of SentencePiece might choose others.
std::optional<Tokenizer> subwords_to_resume(const TranslatorRecipe& recipe) {
  if (!recipe.training.resume || !learns_subwords(recipe)) return {};
  const JointWork together;
  const std::filesystem::path &folder = recipe.training.folder, path = folder / subwords_file;
  const bool saved = is_first_process() && is_present(folder / checkpoint_file) && is_present(path);
  const std::string bytes = from_first(saved ? Tokenizer::load(path).serialize() : "");
  if (bytes.empty()) return {};
  return Tokenizer::deserialize(bytes);
}

Tokenizer tokenizer_for(const std::vector<TextPair>& pairs, const TranslatorRecipe& recipe) {
  if (!recipe.init.empty()) return read_translator_files(recipe.init).tokenizer;
  if (const std::optional<Tokenizer> saved = subwords_to_resume(recipe)) return *saved;
  std::vector<std::string> texts = both_sides_of(pairs);
  texts.insert(texts.end(), recipe.model.prefix.empty() ? 0 : pairs.size(), recipe.model.prefix);
  return Tokenizer::train(texts, recipe.tokenizer);
}

}  // namespace

TranslationData prepare_translation_data(const Corpus& corpus, const TranslatorRecipe& recipe) {
  if (corpus.pairs.empty()) fail("train_translator: the corpus has no pairs");
  // The split ignores the run's seed, so that runs with different seeds can be compared.
  const CorpusSplit split = recipe.valid.empty() && recipe.hold_out > 0
                                ? hold_out(corpus, recipe.hold_out, 1)
                                : CorpusSplit{corpus.pairs, recipe.valid};

  TranslationData data{tokenizer_for(split.train, recipe)};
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

  if (!data.valid.empty()) {
    data.shown.clear();
    const std::size_t count = std::min(shown_pairs, data.valid.size());
    for (std::size_t i = 0; i < count; ++i) {
      data.shown.push_back(data.valid_text[i * data.valid.size() / count]);
    }
  }

  if (data.train.empty() || (data.valid.empty() && !recipe.valid.empty())) {
    fail("every {} pair is longer than {} tokens; raise --max-length",
         data.train.empty() ? "training" : "validation", recipe.max_length);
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

std::string checksum_of(std::string_view bytes) {
  return fmt::format("checksum {:08x}",
                     crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
}

}  // namespace heed::detail
