#include "models/statistical/ngram_model.hpp"

#include <cmath>

#include "datasets/metrics/perplexity.hpp"
#include "datasets/tokenizers/special_tokens.hpp"

namespace heed {

NgramModel::NgramModel(const std::vector<std::vector<int>>& sentences, int vocab,
                       const NgramModelOptions& options)
    : vocab_(vocab), options_(options) {
  if (options.order < 1 || options.order > 10 ||
      !(options.discount >= 0 && options.discount <= 1)) {
    detail::fail("NgramModel: the order must be 1 to 10 and the discount 0 to 1, got {} and {}",
                 options.order, options.discount);
  }
  for (const std::vector<int>& sentence : sentences) {
    for (std::size_t i = 0; i <= sentence.size(); ++i) {
      const int word = i < sentence.size() ? sentence[i] : end_token;
      if (word < 0 || word >= vocab) {
        detail::fail("NgramModel: id {} is outside the vocabulary of {}", word, vocab);
      }
      // A shorter history counts a word only when the longer one meets it for the first time. So
      // "Francisco", which is common but only ever follows "San", is not a likely guess elsewhere.
      for (std::u32string history = history_of({sentence.data(), i});; history.erase(0, 1)) {
        Followers& followers = followers_[history];
        ++followers.total;
        if (++followers.counts[word] > 1 || history.empty()) break;
      }
    }
  }
}

// The last order - 1 words, with start tokens before the first.
std::u32string NgramModel::history_of(std::span<const int> so_far) const {
  std::u32string history(options_.order - 1, start_token);
  const std::size_t known = std::min(history.size(), so_far.size());
  std::copy(so_far.end() - known, so_far.end(), history.end() - known);
  return history;
}

double NgramModel::probability(int word, std::span<const int> so_far) const {
  const std::u32string history = history_of(so_far);
  const double discount = options_.discount;
  double p = 1.0 / vocab_;
  for (std::size_t length = 0; length <= history.size(); ++length) {
    const auto found = followers_.find(history.substr(history.size() - length));
    if (found == followers_.end()) break;
    const auto& [counts, total] = found->second;
    const auto seen = counts.find(word);
    const double kept = seen == counts.end() ? 0 : seen->second - discount;
    p = (kept + discount * static_cast<double>(counts.size()) * p) / total;
  }
  return p;
}

double NgramModel::perplexity(const std::vector<std::vector<int>>& sentences) const {
  double loss = 0, words = 0;
  for (const std::vector<int>& sentence : sentences) {
    for (std::size_t i = 0; i <= sentence.size(); ++i, ++words) {
      const int word = i < sentence.size() ? sentence[i] : end_token;
      loss -= std::log(probability(word, {sentence.data(), i}));
    }
  }
  return heed::perplexity(loss, words);
}

}  // namespace heed
