#include "models/statistical/statistical_translator.hpp"

#include "models/statistical/stack_search.hpp"

namespace heed {
namespace {

constexpr int choices_per_word = 6;

Tokenizer all_words_of(const std::vector<TextPair>& pairs) {
  return Tokenizer::train(texts_of(pairs), {.kind = TokenKind::word, .vocab_size = 1'000'000});
}

WordAligner trained_aligner(std::vector<TokenPair> pairs, bool reverse,
                            const StatisticalOptions& options) {
  if (reverse) {
    for (TokenPair& pair : pairs) std::swap(pair.source, pair.target);
  }
  WordAligner aligner(std::move(pairs));
  for (int round = 0; round < options.model1_rounds; ++round) aligner.improve_model1();
  for (int round = 0; round < options.model2_rounds; ++round) aligner.improve_model2();
  return aligner;
}

std::vector<std::vector<int>> target_sentences(const std::vector<TokenPair>& pairs) {
  std::vector<std::vector<int>> sentences;
  sentences.reserve(pairs.size());
  for (const TokenPair& pair : pairs) sentences.push_back(pair.target);
  return sentences;
}

}  // namespace

StatisticalTranslator::StatisticalTranslator(const std::vector<TextPair>& pairs,
                                             const StatisticalOptions& options)
    : tokenizer_(all_words_of(pairs)),
      forward_(trained_aligner(encode_pairs(tokenizer_, pairs), false, options)),
      backward_(trained_aligner(encode_pairs(tokenizer_, pairs), true, options)),
      language_(target_sentences(encode_pairs(tokenizer_, pairs)), tokenizer_.size(),
                options.language),
      dictionary_(forward_.dictionary(choices_per_word)) {}

std::string StatisticalTranslator::translate(const std::string& line,
                                             const StatisticalSearch& search) const {
  const std::vector<Token> tokens = tokenizer_.split(line);
  std::vector<int> source;
  source.reserve(tokens.size());
  for (const Token& token : tokens) source.push_back(token.id);

  const detail::WordTranslation best = detail::stack_search(*this, dictionary_, source, search);
  std::string text = tokenizer_.decode(best.words);
  const std::string unknown = tokenizer_.token(unknown_token);
  std::size_t at = 0;
  for (int position : best.copied) {
    at = text.find(unknown, at);
    text.replace(at, unknown.size(), tokens[position].text);
    at += tokens[position].text.size();
  }
  return text;
}

}  // namespace heed
