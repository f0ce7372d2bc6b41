#pragma once

#include <string>
#include <vector>

namespace heed {

// Each from 0 to 100.
struct RougeMeasure {
  double precision = 0;
  double recall = 0;
  double f = 0;
};

struct RougeScore {
  RougeMeasure rouge_1 = {};  // words in common
  RougeMeasure rouge_2 = {};  // pairs of neighbouring words in common
  RougeMeasure rouge_l = {};  // the longest common subsequence
  std::string signature = {};
};

// ROUGE (Lin, 2004), without stemming. A word is a lower-cased run of letters and digits of any
// script, or one Chinese or Japanese character. Each measure uses the reference with the best F.
RougeScore sentence_rouge(const std::string& hypothesis,
                          const std::vector<std::string>& references);

// The mean over sentences. references[r][i] is the r-th reference for hypotheses[i].
RougeScore corpus_rouge(const std::vector<std::string>& hypotheses,
                        const std::vector<std::vector<std::string>>& references);

}  // namespace heed
