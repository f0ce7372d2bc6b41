#pragma once

#include <functional>
#include <vector>

#include "datasets/corpus.hpp"
#include "datasets/metrics/bleu.hpp"
#include "models/translation/translator.hpp"
#include "training/train.hpp"

// Judging a translator by its greedy outputs. Every decoding step here is a stop_point().

namespace heed::detail {

struct GreedyScores {
  double bleu = 0, chrf = 0;
  int pairs = 0;  // that were scored
};

GreedyScores greedy_scores(const Translator& translator, const std::vector<TextPair>& pairs,
                           BleuTokenize tokenize);
// The same for as many of the first pairs as are translated before `must_stop` is true.
GreedyScores greedy_scores_until(const std::function<bool()>& must_stop,
                                 const Translator& translator, const std::vector<TextPair>& pairs,
                                 BleuTokenize tokenize);

// For the report. Long outputs are cut, so that these cost less than the validation that they join.
std::vector<ReportSample> greedy_samples(const Translator& translator,
                                         const std::vector<TextPair>& pairs);

}  // namespace heed::detail
