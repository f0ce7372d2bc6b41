// The target is written from left to right, but the source words are used up in any order. Each
// step uses up one, so all the drafts that compete in a beam have done the same amount of work
// (Koehn, 2004).

#include "models/statistical/stack_search.hpp"

#include <algorithm>
#include <cmath>
#include <set>

namespace heed::detail {
namespace {

struct Draft : WordTranslation {
  std::vector<bool> covered;  // the source words that are used up
  int last = -1;              // the latest of them
  double score = 0;
  double outlook = 0;  // a guess at what the rest will score, so that easy words first is no gain
};

// One way to carry a draft on: it uses up the source word at `position`, and writes 0 to 2 words.
struct Move {
  const Draft* draft;
  int position;
  std::array<int, 2> words;  // null_word is none
  double score, outlook;
};

class StackSearch {
 public:
  StackSearch(const StatisticalTranslator& model, const std::map<int, std::vector<int>>& dictionary,
              const std::vector<int>& source, const StatisticalSearchOptions& options)
      : model_(model), source_(source), options_(options) {
    fillers_ = {null_word};
    fillers_.insert(fillers_.end(), dictionary.at(null_word).begin(),
                    dictionary.at(null_word).end());
    for (int word : source) {
      const auto known = dictionary.find(word);
      choices_.push_back(known == dictionary.end() ? std::vector{unknown_token} : known->second);
      double best = -HUGE_VAL;
      for (int choice : choices_.back()) {
        best = std::max(best, meaning(word, choice) + fluency(choice, {&unknown_token, 1}));
      }
      outlooks_.push_back(best);
    }
  }

  WordTranslation run() const {
    std::vector<Draft> beam = {{{}, std::vector<bool>(source_.size())}};
    for (std::size_t step = 0; step < source_.size(); ++step) {
      std::vector<Move> moves;
      for (const Draft& draft : beam) add_moves(draft, moves);
      beam = best_drafts(moves);
    }
    for (Draft& draft : beam) draft.score += fluency(end_token, draft.words);
    return *std::ranges::max_element(beam, {}, &Draft::score);
  }

 private:
  // How well `word` follows the words so far.
  double fluency(int word, std::span<const int> so_far) const {
    const double p = model_.language_model().probability(word, so_far);
    return options_.language_weight * std::log(std::max(p, 1e-30)) + options_.word_bonus;
  }

  // How well the two words explain each other. Either may be null_word, which needs no explaining.
  double meaning(int source, int target) const {
    if (target == unknown_token) return 0;
    const double forward = target == null_word ? 1 : model_.forward().translation(target, source);
    const double backward = source == null_word ? 1 : model_.backward().translation(source, target);
    return options_.forward_weight * std::log(forward) +
           options_.backward_weight * std::log(backward);
  }

  void add_moves(const Draft& draft, std::vector<Move>& moves) const {
    const int first =
        std::find(draft.covered.begin(), draft.covered.end(), false) - draft.covered.begin();
    const int end = std::min<int>(first + options_.window, source_.size());
    for (int i = first; i < end; ++i) {
      if (draft.covered[i]) continue;
      const double start = draft.score - options_.jump_cost * std::abs(i - draft.last - 1);
      const double outlook = draft.outlook - outlooks_[i];

      // A source word may write nothing: it has no translation, or the last word covers it too.
      double silent = meaning(source_[i], null_word);
      if (!draft.words.empty() && draft.words.back() != unknown_token) {
        const double p = model_.backward().translation(source_[i], draft.words.back());
        silent = std::max(silent, options_.backward_weight * std::log(p));
      }
      if (!draft.words.empty()) {
        moves.push_back({&draft, i, {null_word, null_word}, start + silent, outlook});
      }

      // Or it writes a translation, perhaps after a filler such as a comma, which translates
      // nothing.
      for (int filler : fillers_) {
        std::vector<int> so_far = recent_words(draft);
        double score = start;
        if (filler != null_word) {
          score += meaning(null_word, filler) + fluency(filler, so_far);
          so_far.push_back(filler);
        }
        for (int word : choices_[i]) {
          const double gain = meaning(source_[i], word) + fluency(word, so_far);
          moves.push_back({&draft, i, {filler, word}, score + gain, outlook});
        }
      }
    }
  }

  // All that the language model can still see.
  std::vector<int> recent_words(const Draft& draft) const {
    const auto count =
        std::min<std::size_t>(draft.words.size(), model_.language_model().order() - 1);
    return {draft.words.end() - count, draft.words.end()};
  }

  std::vector<Draft> best_drafts(std::vector<Move>& moves) const {
    std::ranges::stable_sort(moves, std::greater{},
                             [](const Move& move) { return move.score + move.outlook; });
    std::vector<Draft> beam;
    std::set<std::tuple<std::vector<bool>, int, std::vector<int>>> futures;
    for (const Move& move : moves) {
      Draft draft = *move.draft;
      for (int word : move.words) {
        if (word != null_word) draft.words.push_back(word);
        if (word == unknown_token) draft.copied.push_back(move.position);
      }
      draft.covered[draft.last = move.position] = true;
      draft.score = move.score;
      draft.outlook = move.outlook;
      // Of two drafts that face the same future, the worse can never catch up.
      if (!futures.emplace(draft.covered, draft.last, recent_words(draft)).second) continue;
      beam.push_back(std::move(draft));
      if (std::ssize(beam) == options_.beam) break;
    }
    return beam;
  }

  const StatisticalTranslator& model_;
  const std::vector<int>& source_;
  const StatisticalSearchOptions& options_;
  std::vector<int> fillers_;
  std::vector<std::vector<int>> choices_;  // for each source position
  std::vector<double> outlooks_;           // the best that each could score, out of context
};

}  // namespace

WordTranslation stack_search(const StatisticalTranslator& model,
                             const std::map<int, std::vector<int>>& dictionary,
                             const std::vector<int>& source,
                             const StatisticalSearchOptions& options) {
  constexpr int most = 1024;
  if (options.beam < 1 || options.beam > most || options.window < 1 || options.window > most) {
    fail("StatisticalTranslator: beam and window must be from 1 to {}, got {} and {}", most,
         options.beam, options.window);
  }
  if (source.size() > most) {
    fail("StatisticalTranslator: a line has {} words, and the limit is {}", source.size(), most);
  }
  return StackSearch(model, dictionary, source, options).run();
}

}  // namespace heed::detail
