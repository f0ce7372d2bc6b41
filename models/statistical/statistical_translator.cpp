#include "models/statistical/statistical_translator.hpp"

#include "models/statistical/stack_search.hpp"

namespace heed {
namespace {

constexpr int choices_per_word = 6;

Tokenizer all_words_of(const std::vector<TextPair>& pairs) {
  return Tokenizer::train(both_sides_of(pairs), {.kind = TokenKind::word, .vocab_size = 1'000'000});
}

WordAligner trained_aligner(std::vector<TokenPair> pairs, bool reverse,
                            const StatisticalTranslatorOptions& options) {
  if (reverse) {
    for (TokenPair& pair : pairs) std::swap(pair.source, pair.target);
  }
  WordAligner aligner(std::move(pairs));
  for (int round = 0; round < options.model1_rounds; ++round) aligner.improve_model1();
  for (int round = 0; round < options.model2_rounds; ++round) aligner.improve_model2();
  return aligner;
}

}  // namespace

StatisticalTranslator::StatisticalTranslator(const std::vector<TextPair>& pairs,
                                             const StatisticalTranslatorOptions& options)
    : tokenizer_(all_words_of(pairs)),
      forward_(trained_aligner(encode_pairs(tokenizer_, pairs), false, options)),
      backward_(trained_aligner(encode_pairs(tokenizer_, pairs), true, options)),
      language_(each(encode_pairs(tokenizer_, pairs), &TokenPair::target), tokenizer_.size(),
                options.language),
      dictionary_(forward_.dictionary(choices_per_word)) {}

std::string StatisticalTranslator::translate(const std::string& line,
                                             const StatisticalSearchOptions& search) const {
  const std::vector<Token> tokens = tokenizer_.split(line);
  const detail::WordTranslation best =
      detail::stack_search(*this, dictionary_, each(tokens, &Token::id), search);
  std::string text = tokenizer_.decode(best.words);
  const std::string unknown = tokenizer_.token(unknown_token);
  std::size_t at = 0;
  auto copied = best.copied.begin();
  for (int word : best.words) {  // a real word may be spelled like the unknown token, too
    const std::string label = tokenizer_.token(word);
    if (label.find(unknown) == std::string::npos) continue;
    const std::string& shown = word == unknown_token ? tokens[*copied++].text : label;
    at = text.find(label, at);
    text.replace(at, label.size(), shown);
    at += shown.size();
  }
  return text;
}

}  // namespace heed
