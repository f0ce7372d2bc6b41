#include "models/statistical/word_aligner.hpp"

#include <algorithm>
#include <cmath>
#include <set>

namespace heed {
namespace {

constexpr double least_probability = 1e-12;

int word_at(const TokenPair& pair, std::size_t i) {
  return i == 0 ? null_word : pair.source[i - 1];
}

std::array<int, 3> position_key(const TokenPair& pair, int j) {
  return {j, static_cast<int>(pair.source.size()), static_cast<int>(pair.target.size())};
}

}  // namespace

// At first, every translation is as likely as any other.
WordAligner::WordAligner(std::vector<TokenPair> pairs) : pairs_(std::move(pairs)) {
  std::set<int> targets;
  for (const TokenPair& pair : pairs_) targets.insert(pair.target.begin(), pair.target.end());
  if (targets.empty()) detail::fail("WordAligner: there are no words to align");
  const Estimate even{1.0 / static_cast<double>(targets.size())};
  for (const TokenPair& pair : pairs_) {
    for (std::size_t i = 0; i <= pair.source.size(); ++i) {
      for (int target : pair.target) words_[word_at(pair, i)][target] = even;
    }
  }
}

// Returns p(target word j), and leaves in shares[i] the chance that source position i made it.
double WordAligner::explain(const TokenPair& pair, int j, std::vector<double>& shares) const {
  const auto learned = positions_.find(position_key(pair, j));
  shares.resize(pair.source.size() + 1);
  double total = 0;
  for (std::size_t i = 0; i < shares.size(); ++i) {
    const double a = learned == positions_.end() ? 1.0 / static_cast<double>(shares.size())
                                                 : learned->second[i].probability;
    shares[i] = a * translation(pair.target[j], word_at(pair, i));
    total += shares[i];
  }
  for (double& share : shares) share /= total;
  return total;
}

double WordAligner::improve(bool learn_positions) {
  if (!learn_positions) positions_.clear();
  double log_likelihood = 0, words = 0;
  std::vector<double> shares;
  // Expectation: count every possible link, in proportion to how likely it is.
  for (const TokenPair& pair : pairs_) {
    for (int j = 0; j < std::ssize(pair.target); ++j, ++words) {
      log_likelihood += std::log(explain(pair, j, shares));
      for (std::size_t i = 0; i < shares.size(); ++i) {
        words_[word_at(pair, i)][pair.target[j]].count += shares[i];
      }
      if (!learn_positions) continue;
      std::vector<Estimate>& places = positions_[position_key(pair, j)];
      places.resize(shares.size(), {1.0 / static_cast<double>(shares.size())});
      for (std::size_t i = 0; i < shares.size(); ++i) places[i].count += shares[i];
    }
  }
  normalize_counts();
  return log_likelihood / words;
}

// Maximisation: the counts, as shares of their totals, are the new probabilities.
void WordAligner::normalize_counts() {
  for (auto& [source, targets] : words_) {
    double total = 0;
    for (const auto& [target, t] : targets) total += t.count;
    for (auto& [target, t] : targets) t = {t.count / total};
  }
  for (auto& [key, places] : positions_) {
    double total = 0;
    for (const Estimate& a : places) total += a.count;
    for (Estimate& a : places) a = {std::max(a.count / total, least_probability)};
  }
}

double WordAligner::translation(int target, int source) const {
  const auto row = words_.find(source);
  if (row == words_.end()) return least_probability;
  const auto t = row->second.find(target);
  return std::max(t == row->second.end() ? 0 : t->second.probability, least_probability);
}

std::map<int, std::vector<int>> WordAligner::dictionary(int count) const {
  std::map<int, std::vector<int>> best;
  for (const auto& [source, targets] : words_) {
    std::vector<std::pair<double, int>> ranked;
    ranked.reserve(targets.size());
    for (const auto& [target, t] : targets) ranked.emplace_back(-t.probability, target);
    std::sort(ranked.begin(), ranked.end());
    for (int i = 0; i < count && i < std::ssize(ranked); ++i) {
      best[source].push_back(ranked[i].second);
    }
  }
  return best;
}

Tensor WordAligner::alignment(const TokenPair& pair) const {
  const int rows = static_cast<int>(pair.target.size());
  std::vector<float> table;
  std::vector<double> shares;
  for (int j = 0; j < rows; ++j) {
    explain(pair, j, shares);
    table.insert(table.end(), shares.begin(), shares.end());
  }
  return {{rows, static_cast<int>(pair.source.size()) + 1}, table};
}

}  // namespace heed
