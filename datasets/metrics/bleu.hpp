#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace heed {

// sacreBLEU's 13a (split punctuation off), none (split at white space) and char.
enum class BleuTokenize { v13a, none, character };

// What stands in for a precision of zero (Chen and Cherry, 2014).
enum class BleuSmoothing { exp, floor, add_k, none };

// The defaults are sacreBLEU's.
struct BleuOptions {
  BleuTokenize tokenize = BleuTokenize::v13a;
  bool lowercase = false;
  BleuSmoothing smoothing = BleuSmoothing::exp;
  std::optional<double> smoothing_value = {};  // unset: 0.1 for floor, 1 for add_k
  // Leave out the orders of which the hypothesis has no n-gram. Unset: for a sentence only.
  std::optional<bool> effective_order = {};
};

struct BleuScore {
  double score = 0;                       // 0 to 100
  std::array<double, 4> precisions = {};  // of 1- to 4-grams, 0 to 100
  double brevity_penalty = 0;
  std::int64_t hypothesis_length = 0;  // in tokens
  std::int64_t reference_length = 0;
  std::string signature = {};  // nrefs:1|case:mixed|eff:no|tok:13a|smooth:exp|version:heed-1.0.0
};

// BLEU (Papineni et al., 2002). references[r][i] is the r-th reference for hypotheses[i], so with
// one reference each the call is corpus_bleu(hypotheses, {references}).
BleuScore corpus_bleu(const std::vector<std::string>& hypotheses,
                      const std::vector<std::vector<std::string>>& references,
                      const BleuOptions& options = {});

BleuScore sentence_bleu(const std::string& hypothesis, const std::vector<std::string>& references,
                        const BleuOptions& options = {});

}  // namespace heed
