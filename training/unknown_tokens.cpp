#include "training/unknown_tokens.hpp"

#include <algorithm>

#include "datasets/option_name.hpp"
#include "datasets/text/text_file.hpp"
#include "datasets/text/unicode.hpp"

namespace heed::detail {
namespace {

// The limits are shares of characters, not of tokens: one unknown token can stand for a whole
// Chinese sentence, beside a known one for its full stop. Held-out text always has more new words.
constexpr double most_hidden_in_training = 0.5;
constexpr double most_hidden_in_validation = 0.75;
constexpr std::size_t fewest_validation_pairs = 5;  // fewer say too little

double visible_characters(const std::string& text) {
  return static_cast<double>(
      std::ranges::count_if(code_points(text), [](char32_t c) { return !is_space(c); }));
}

// The share of the characters of `texts` that become unknown tokens.
double hidden_share(const Tokenizer& tokenizer, const std::vector<std::string>& texts) {
  double all = 0, known = 0;
  for (const std::string& text : texts) {
    const double characters = visible_characters(normalize_text(text));
    std::vector<int> ids = tokenizer.encode(text);
    const bool has_unknown = std::erase(ids, tokenizer.special_tokens().unknown) > 0;
    all += characters;
    known += has_unknown ? visible_characters(tokenizer.decode(ids)) : characters;
  }
  return all > 0 ? 1 - known / all : 0;
}

}  // namespace

void check_unknown_tokens(const TranslationData& data, const TranslatorRecipe& recipe,
                          bool may_refuse, Progress& progress) {
  if (learns_subwords(recipe)) return;  // they spell anything, in bytes if need be
  const std::string remedy =
      recipe.init.empty()
          ? fmt::format("use {} or {}, or a larger {}", option(".tokenizer.kind = TokenKind::bpe"),
                        option(".tokenizer.kind = TokenKind::character"),
                        option(".tokenizer.vocab_size"))
          : "fine-tune a model whose vocabulary has this language";
  const auto check = [&](const char* part, const std::vector<TextPair>& pairs, double limit) {
    if (pairs.empty()) return;
    const std::vector<std::string> sources = sources_of(pairs), targets = targets_of(pairs);
    const double in_sources = data.tokenizer.unknown_share(sources),
                 in_targets = data.tokenizer.unknown_share(targets);
    if (in_sources == 0 && in_targets == 0) return;
    progress.line(
        fmt::format("unknown tokens in {}: {:.1f}% of the sources, {:.1f}% of the targets", part,
                    100 * in_sources, 100 * in_targets));
    if (!may_refuse) return;
    for (const bool is_source : {false, true}) {
      const double hidden = hidden_share(data.tokenizer, is_source ? sources : targets);
      if (hidden <= limit) continue;
      fail(
          "{:.0f}% of the tokens in the {} {} are unknown, and stand for {:.0f}% of their "
          "characters; {}, or add {} to go on",
          100 * (is_source ? in_sources : in_targets), part, is_source ? "sources" : "targets",
          100 * hidden, remedy, option(".allow_unknown = true"));
    }
  };
  check("training", data.train_sample, most_hidden_in_training);
  check("validation", data.valid_text,
        data.valid_text.size() < fewest_validation_pairs ? 1 : most_hidden_in_validation);
}

}  // namespace heed::detail
