#pragma once

#include <string>
#include <vector>

namespace heed {

struct ChrfOptions {
  bool lowercase = false;
};

struct ChrfScore {
  double score = 0;            // 0 to 100
  std::string signature = {};  // nrefs:1|case:mixed|eff:yes|nc:6|nw:0|space:no|version:heed-1.0.0
};

// chrF (Popović, 2015): the F2 score of character 1- to 6-grams, ignoring white space.
// references[r][i] is the r-th reference for hypotheses[i]; each sentence uses its best one.
ChrfScore corpus_chrf(const std::vector<std::string>& hypotheses,
                      const std::vector<std::vector<std::string>>& references,
                      const ChrfOptions& options = {});

ChrfScore sentence_chrf(const std::string& hypothesis, const std::vector<std::string>& references,
                        const ChrfOptions& options = {});

}  // namespace heed
