#pragma once

#include <map>
#include <string>
#include <vector>

#include "datasets/corpus.hpp"
#include "datasets/tokenizers/tokenizer.hpp"
#include "models/statistical/ngram_model.hpp"
#include "models/statistical/word_aligner.hpp"

namespace heed {

struct StatisticalTranslatorOptions {
  int model1_rounds = 5;
  int model2_rounds = 3;
  NgramModelOptions language = {};
};

// A translation's score is a weighted sum. The defaults were chosen on Multi30k's validation pairs.
struct StatisticalSearchOptions {
  int beam = 20;                  // 1 to 1024
  int window = 6;                 // how far ahead the next source word may be; 1 keeps the order
  double language_weight = 1;     // of ln p(target sentence)
  double backward_weight = 0.85;  // of ln t(source word | target word)
  double forward_weight = 0.6;    // of ln t(target word | source word)
  double jump_cost = 5.65;        // for each source position jumped over, either way
  double word_bonus = 2.3;        // for each target word, as every other term favours saying little
};

// Translation before neural networks: word tables say what a sentence might mean, a language model
// says what sounds right, and a beam search looks for words and an order that please both.
class StatisticalTranslator {
 public:
  explicit StatisticalTranslator(const std::vector<TextPair>& pairs,
                                 const StatisticalTranslatorOptions& options = {});

  // An unknown word is copied. A line may have up to 1,024 words.
  std::string translate(const std::string& line, const StatisticalSearchOptions& search = {}) const;

  const Tokenizer& tokenizer() const { return tokenizer_; }
  const WordAligner& forward() const { return forward_; }    // t(target word | source word)
  const WordAligner& backward() const { return backward_; }  // t(source word | target word)
  const NgramModel& language_model() const { return language_; }

 private:
  Tokenizer tokenizer_;
  WordAligner forward_, backward_;
  NgramModel language_;
  std::map<int, std::vector<int>> dictionary_;
};

}  // namespace heed
