#include "models/decoding/beam.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <queue>
#include <span>
#include <tuple>

#include "autograd/kernels/rows.hpp"
#include "models/decoding/causal_frontier.hpp"
#include "models/decoding/frontier.hpp"

namespace heed {
namespace {

using detail::Extension;
using TextOfTokens = std::function<std::string(const std::vector<int>&)>;

// One prefix's extensions, likeliest first. A beam takes one or two from the average prefix, so
// they are ranked a few at a time: ranking `beam` of them for each would cost beam² a step.
class RankedExtensions {
 public:
  RankedExtensions() = default;
  RankedExtensions(const detail::NextToken& next, int count) : next_(next) { rank(count); }

  // The next one, or nothing if the rest are forbidden.
  std::optional<Extension> take() {
    if (taken_ == next_.vocab()) return {};
    if (taken_ == std::ssize(tokens_)) rank(4 * taken_);
    const Extension extension = next_.extend(tokens_[taken_++]);
    if (std::isinf(extension.log_probability)) return {};
    return extension;
  }

 private:
  void rank(int count) {
    count = std::min(count, next_.vocab());
    tokens_.resize(count);
    detail::largest(next_.logits.data(), next_.vocab(), count, tokens_.data());
  }

  detail::NextToken next_;
  std::vector<int> tokens_;
  int taken_ = 0;
};

// The search for one source: its `beam` best finished hypotheses, and the choice at each step.
class SourceBeam {
 public:
  SourceBeam(const BeamOptions& options, const TextOfTokens& text_of)
      : options_(options), text_of_(text_of) {}

  // One step from the source's prefixes, which start at `first`. Extensions that end and are among
  // the `beam` likeliest are finished. Returns the `beam` likeliest that do not end, or none if the
  // search is over.
  template <class AnyFrontier>
  std::vector<Extension> advance(const AnyFrontier& frontier, int first,
                                 std::span<RankedExtensions> ranked) {
    const std::span prefixes = std::span(frontier.prefixes()).subspan(first, ranked.size());
    const int length = static_cast<int>(prefixes.front().tokens.size()) + 1;
    const int max_length = frontier.max_length(prefixes.front().source);

    // Merges the prefixes' lists: the queue has the likeliest extension that each has left.
    const auto less_likely = [](const Extension& a, const Extension& b) {
      return std::tie(a.log_probability, b.prefix) < std::tie(b.log_probability, a.prefix);
    };
    std::priority_queue<Extension, std::vector<Extension>, decltype(less_likely)> queue;
    for (RankedExtensions& extensions : ranked) {
      if (const auto likeliest = extensions.take()) queue.push(*likeliest);
    }
    std::vector<Extension> open;
    for (int rank = 0; !queue.empty(); ++rank) {
      const Extension candidate = queue.top();
      queue.pop();
      if (!frontier.ends(candidate)) {
        open.push_back(candidate);
        if (std::ssize(open) == options_.beam) break;
      } else if (rank < options_.beam) {
        add_finished(frontier.finish(candidate), length);
      } else if (length >= max_length) {
        break;  // all the rest end too
      }
      if (const auto following = ranked[candidate.prefix - first].take()) queue.push(*following);
    }

    // A forced end is improbable, so a poor hypothesis that ended early may win in its place.
    if (const auto cut = std::ranges::find_if(prefixes, &detail::Prefix::cut);
        cut != prefixes.end()) {
      const double lost = score(cut->log_probability, std::max(length - 1, 1));
      for (Finished& f : finished_) f.hypothesis.cut |= f.hypothesis.score < lost;
    }

    if (!open.empty() && is_over(open.front().log_probability, length, max_length)) return {};
    return open;
  }

  std::vector<Hypothesis> best() const {
    if (finished_.empty()) detail::fail_no_token_allowed();
    std::vector<Hypothesis> list(std::min<std::size_t>(finished_.size(), options_.n_best));
    for (std::size_t i = 0; i < list.size(); ++i) list[i] = finished_[i].hypothesis;
    return list;
  }

 private:
  struct Finished {
    Hypothesis hypothesis;
    std::string text;
  };

  double score(double log_probability, double length) const {
    return log_probability / std::pow(length, options_.length_penalty);
  }

  // Whether `count` finished hypotheses score at least `bar`.
  bool have(int count, double bar) const {
    return std::ssize(finished_) >= count && finished_[count - 1].hypothesis.score >= bar;
  }

  // The likeliest open prefix decides. Its log-probability can only fall, so its score at the
  // length limit bounds all that is to come, and a list above that bound is final. With a length
  // penalty the bound is loose. The search then also stops by the rule of `transformers`: a whole
  // beam of finished hypotheses scores above the prefix at its present length.
  bool is_over(double log_probability, int length, int max_length) const {
    return have(options_.n_best, score(log_probability, max_length)) ||
           have(options_.beam, score(log_probability, length));
  }

  // It comes scored by its log-probability, with any repetition penalty.
  void add_finished(Hypothesis hypothesis, int length) {
    hypothesis.score = score(hypothesis.score, length);
    if (have(options_.beam, hypothesis.score)) return;
    std::string text;
    if (text_of_) {
      text = text_of_(hypothesis.tokens);
      if (const auto same = std::ranges::find(finished_, text, &Finished::text);
          same != finished_.end()) {
        if (same->hypothesis.score >= hypothesis.score) return;
        finished_.erase(same);
      }
    }
    const auto worse = std::ranges::partition_point(
        finished_, [&](const Finished& f) { return f.hypothesis.score >= hypothesis.score; });
    finished_.insert(worse, {std::move(hypothesis), std::move(text)});
    if (std::ssize(finished_) > options_.beam) finished_.pop_back();
  }

  const BeamOptions& options_;
  const TextOfTokens& text_of_;
  std::vector<Finished> finished_;  // best first
};

template <class AnyFrontier>
std::vector<std::vector<Hypothesis>> run_beam(AnyFrontier& frontier, const BeamOptions& options,
                                              const TextOfTokens& text_of) {
  std::vector<SourceBeam> beams(frontier.size(), SourceBeam(options, text_of));
  // A narrow beam never needs more of a prefix than beam + 1 tokens, as one may be the end token.
  const int first_ranked = std::min(options.beam + 1, 8);

  while (!frontier.empty()) {
    std::vector<RankedExtensions> ranked(frontier.size());
    frontier.step([&](const detail::NextToken& next) {
      ranked[next.prefix] = RankedExtensions(next, first_ranked);
    });

    std::vector<Extension> open;
    for (int first = 0, end = 0; first < frontier.size(); first = end) {
      const int b = frontier.prefixes()[first].source;
      while (end < frontier.size() && frontier.prefixes()[end].source == b) ++end;
      const auto kept =
          beams[b].advance(frontier, first, std::span(ranked).subspan(first, end - first));
      open.insert(open.end(), kept.begin(), kept.end());
    }
    frontier.advance(open);
  }

  std::vector<std::vector<Hypothesis>> results(beams.size());
  std::ranges::transform(beams, results.begin(), &SourceBeam::best);
  return results;
}

}  // namespace

void detail::check_options(const BeamOptions& options) {
  if (options.beam < 1 || options.beam > max_hypotheses) {
    fail("beam must be from 1 to {}, got {}", max_hypotheses, options.beam);
  }
  if (options.n_best < 1 || options.n_best > options.beam) {
    fail("n_best must be from 1 to the beam's width, {}, got {}", options.beam, options.n_best);
  }
  if (!(options.length_penalty >= 0 && options.length_penalty <= 10)) {
    fail("length_penalty must be from 0 to 10, got {}", options.length_penalty);
  }
}

std::vector<std::vector<Hypothesis>> beam_search(const Seq2Seq& model, const Ids& source,
                                                 const BeamOptions& options,
                                                 const SearchLimits& limits) {
  return beam_search(model, source, options, limits, {});
}

std::vector<std::vector<Hypothesis>> beam_search(const Seq2Seq& model, const Ids& source,
                                                 const BeamOptions& options,
                                                 const SearchLimits& limits,
                                                 const TextOfTokens& text_of) {
  detail::check_options(options);
  detail::Frontier frontier(model, source, limits);
  return run_beam(frontier, options, text_of);
}

std::vector<std::vector<Hypothesis>> detail::search_by_beam(CausalFrontier& frontier,
                                                            const BeamOptions& options) {
  return run_beam(frontier, options, {});
}

}  // namespace heed
