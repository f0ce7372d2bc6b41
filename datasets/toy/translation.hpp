#pragma once

#include <cstdint>
#include <vector>

#include "datasets/corpus.hpp"

namespace heed {

struct ToyTranslationOptions {
  int train = 10000;  // the numbers of pairs, a million at most in all
  int valid = 200;
  int test = 200;
  std::uint64_t seed = 1;
};

struct ToyTranslation {
  std::vector<TextPair> train = {};
  std::vector<TextPair> valid = {};
  std::vector<TextPair> test = {};
};

// English to German from a small, model-written grammar with cases, agreement and German word
// order. No sentence occurs twice, and the English determines the German. Best with word tokens.
//   Today the man opens a red box.  ->  Heute macht der Mann eine rote Kiste auf.
ToyTranslation toy_translation(const ToyTranslationOptions& options = {});

}  // namespace heed
