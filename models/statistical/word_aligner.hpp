#pragma once

#include <array>
#include <map>
#include <unordered_map>
#include <vector>

#include "autograd/tensor.hpp"
#include "datasets/batching.hpp"

namespace heed {

// Stands before every source sentence, to explain the target words that translate nothing.
inline constexpr int null_word = -1;

// IBM Models 1 and 2 (Brown et al., 1993). Target word j picks a source position i with probability
// a(i | j, lengths), and translates the word there with probability t(target_j | source_i). Nobody
// says which it picked, so both tables are learned by expectation-maximisation.
class WordAligner {
 public:
  explicit WordAligner(std::vector<TokenPair> pairs);

  // One round of EM. Model 1 learns only t; Model 2 learns a too, and should follow Model 1.
  // Each returns the mean of ln p(target word) before its update.
  double improve_model1() { return improve(false); }
  double improve_model2() { return improve(true); }

  // t(target | source), where `source` may be null_word. It is never below 1e-12.
  double translation(int target, int source) const;
  // The `count` likeliest targets of every source word, best first.
  std::map<int, std::vector<int>> dictionary(int count) const;
  // [target words, 1 + source words]: where each target word came from. Column 0 is null_word.
  Tensor alignment(const TokenPair& pair) const;

 private:
  struct Estimate {
    double probability = 0;
    double count = 0;  // expected, in the round under way
  };

  double improve(bool learn_positions);
  double explain(const TokenPair& pair, int j, std::vector<double>& shares) const;
  void normalize_counts();

  std::vector<TokenPair> pairs_;
  std::unordered_map<int, std::unordered_map<int, Estimate>> words_;  // t, as [source][target]
  std::map<std::array<int, 3>, std::vector<Estimate>> positions_;     // a, as [j, lengths][i]
};

}  // namespace heed
