#pragma once

#include <functional>
#include <span>
#include <vector>

#include "autograd/modes.hpp"
#include "models/decoding/continuation.hpp"
#include "models/decoding/frontier.hpp"
#include "nn/cache.hpp"

namespace heed::detail {

// A cache that outlives a search, and the tokens in its first row.
struct PromptCache {
  Cache cache;
  std::vector<int> tokens;
};

struct CausalFrontierOptions {
  enum class Scores {
    none,    // nobody reads the log-probabilities, which saves a log-softmax at every step
    model,   // the repetition penalty acts on logits
    ranked,  // for a beam: it acts on log-probabilities, and so on the scores
  };

  Scores scores = Scores::model;
  int copies = 1;               // empty prefixes for each prompt
  PromptCache* kept = nullptr;  // for a single prompt
  // Whether `token` completes a stop string after the new tokens `before`.
  std::function<bool(const std::vector<int>& before, int token)> stops = {};
  std::function<void(int token)> on_token = {};  // for each extension that goes on
  std::function<bool()> interrupted = {};
};

// Frontier's counterpart for a CausalModel, with the same members: the unfinished continuations of
// a batch of prompts. Each has a row of the cache, padded on the left so that all end together.
//
// Its twin reads every sequence from the start at each step, with no cache. That also serves a
// model that does not use the cache it is given.
class CausalFrontier {
 public:
  // Reads the prompts. If that is interrupted, the frontier is empty.
  CausalFrontier(const CausalModel& model, const std::vector<std::vector<int>>& prompts,
                 const ContinuationLimits& limits, CausalFrontierOptions options = {});
  CausalFrontier(const CausalFrontier&) = delete;
  CausalFrontier& operator=(const CausalFrontier&) = delete;

  const std::vector<Prefix>& prefixes() const { return prefixes_; }
  int size() const { return static_cast<int>(prefixes_.size()); }
  bool empty() const { return prefixes_.empty(); }
  int max_length(int source) const { return max_lengths_[source]; }
  bool was_interrupted() const { return was_interrupted_; }

  void step(const std::function<void(const NextToken&)>& visit);
  // An extension ends with an end token, a stop string, or the last token that there is room for.
  bool ends(const Extension& extension) const;
  Hypothesis finish(const Extension& extension) const;
  void advance(const std::vector<Extension>& extensions);

 private:
  std::vector<int> sequence(int prefix) const;  // its prompt and its new tokens
  bool is_end_token(int token) const;
  bool stops(const Extension& extension) const;
  double own_log_probability(const Extension& extension) const;
  bool notice_interruption();

  void read_sequences(bool interruptible);
  void read_last_tokens();
  void read(const Ids& tokens, const Mask& real, bool is_last);
  void reorder_cache(const std::vector<int>& rows);
  void adjust(int prefix, std::span<const float> own, std::span<float> logits) const;

  Inference inference_;
  const CausalModel& model_;
  const std::vector<std::vector<int>>& prompts_;
  ContinuationLimits limits_;  // with the model's end tokens
  CausalFrontierOptions options_;
  int vocab_;
  std::vector<int> max_lengths_;  // for each prompt
  bool was_interrupted_ = false;

  std::vector<Prefix> prefixes_;
  std::vector<double> own_log_probabilities_;  // of each prefix, with no penalty
  std::vector<double> normalisers_;            // of each row of own_logits_

  bool uses_cache_ = !using_reference();
  PromptCache own_cache_;
  PromptCache& state_;
  // [prefixes, vocab]: the model's logits, and the same after the limits and the penalty.
  Tensor own_logits_, logits_;
};

void check_limits(const ContinuationLimits& limits);

// The searches of greedy.cpp, beam.cpp and sampling.cpp, on a new frontier.
std::vector<Hypothesis> search_greedily(CausalFrontier& frontier);
std::vector<std::vector<Hypothesis>> search_by_beam(CausalFrontier& frontier,
                                                    const BeamOptions& options);
std::vector<std::vector<Hypothesis>> search_by_sampling(CausalFrontier& frontier,
                                                        const SamplingOptions& options);

}  // namespace heed::detail
