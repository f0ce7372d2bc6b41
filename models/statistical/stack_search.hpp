#pragma once

#include "models/statistical/statistical_translator.hpp"

namespace heed::detail {

struct WordTranslation {
  std::vector<int> words = {};
  std::vector<int> copied = {};  // for each unknown_token among them, its source position
};

// The best translation that a beam search finds, using the dictionary's choices for each word.
WordTranslation stack_search(const StatisticalTranslator& model,
                             const std::map<int, std::vector<int>>& dictionary,
                             const std::vector<int>& source,
                             const StatisticalSearchOptions& options);

}  // namespace heed::detail
