#pragma once

#include <span>
#include <string>
#include <unordered_map>
#include <vector>

namespace heed {

struct NgramModelOptions {
  int order = 3;           // a word depends on the order - 1 words before it; 1 to 10
  double discount = 0.75;  // D, from 0 to 1: 0 is no smoothing at all
};

// A language model that counts, with interpolated Kneser-Ney smoothing (Chen and Goodman, 1999).
// Each word seen after a history h gives up D of its count, and what they give up is shared out by
// the shorter history h':
//
//   p(w | h) = (max(count(h w) - D, 0) + D · distinct(h) · p(w | h')) / count(h)
class NgramModel {
 public:
  // Sentences have no start or end token. Ids are below `vocab`.
  NgramModel(const std::vector<std::vector<int>>& sentences, int vocab,
             const NgramModelOptions& options = {});

  // p(word | the sentence so far). The last word of every sentence is end_token.
  double probability(int word, std::span<const int> so_far) const;
  double perplexity(const std::vector<std::vector<int>>& sentences) const;

  int order() const { return options_.order; }

 private:
  struct Followers {
    std::unordered_map<int, int> counts;
    int total = 0;
  };

  std::u32string history_of(std::span<const int> so_far) const;

  int vocab_;
  NgramModelOptions options_;
  std::unordered_map<std::u32string, Followers> followers_;  // a history is a string of ids
};

}  // namespace heed
