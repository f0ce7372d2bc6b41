#pragma once

#include <functional>
#include <span>
#include <vector>

#include "autograd/modes.hpp"
#include "models/decoding/search.hpp"

namespace heed::detail {

// An unfinished hypothesis.
struct Prefix {
  int source = 0;  // its row in the source batch
  std::vector<int> tokens = {};
  double log_probability = 0;
  bool lacks_text = false;  // it must still write a token that is not blank
  bool cut = false;         // it has reached the length limit, and the model would go on
};

// A prefix with one more token.
struct Extension {
  int prefix = 0;
  int token = 0;
  double log_probability = 0;  // of the whole
};

// What the model expects after one prefix.
struct NextToken {
  int prefix = 0;
  std::span<const float> logits;  // -infinity for the tokens that the limits forbid
  double offset = 0;              // turns a logit into the extension's log-probability

  int vocab() const { return static_cast<int>(logits.size()); }
  Extension extend(int token) const { return {prefix, token, offset + logits[token]}; }
};

// The unfinished hypotheses of a batch, and the model's state for them. It keeps the books, so
// that a search only has to choose:
//
//   while (!frontier.empty()) {
//     frontier.step(look at each prefix's next token);
//     frontier.advance(the extensions that go on);
//   }
class Frontier {
 public:
  // `copies` empty prefixes for each source.
  Frontier(const Seq2Seq& model, const Ids& source, const SearchLimits& limits, int copies = 1);

  // Ordered by source.
  const std::vector<Prefix>& prefixes() const { return prefixes_; }
  int size() const { return static_cast<int>(prefixes_.size()); }
  bool empty() const { return prefixes_.empty(); }

  int max_length(int source) const { return max_lengths_[source]; }

  // Runs the model one step, and calls `visit` for each prefix, on several threads. The logits that
  // it is shown stay valid until advance().
  void step(const std::function<void(const NextToken&)>& visit);
  bool ends(const Extension& extension) const { return extension.token == special_.end; }
  // The hypothesis that an extension by end_token completes, scored by its log-probability.
  Hypothesis finish(const Extension& extension) const;
  // Makes `extensions`, ordered by source, the new prefixes. A source with none leaves the batch.
  void advance(const std::vector<Extension>& extensions);

 private:
  void forbid(Prefix& prefix, std::span<float> logits) const;
  void arrange_state(const std::vector<int>& parent_rows);
  void check_state_fits(int rows);

  Inference inference_;
  const Seq2Seq& model_;
  SpecialTokens special_;
  SearchLimits limits_;           // with its blank tokens sorted
  std::vector<int> max_lengths_;  // for each source
  std::vector<Prefix> prefixes_;

  DecoderState state_;
  int sources_ = 0;        // B, the sources that the state still has
  int width_ = 1;          // n, the state's rows for each of them
  std::vector<int> rows_;  // each prefix's row in the state
  Ids previous_;           // [B * n]
  Tensor logits_;          // [B * n, vocab], of the last step
  double row_bytes_ = 0;   // of the state's tensors and cache, when they were last arranged
};

// The logits [R, vocab] of model.step(), with the step counted and the shape checked.
Tensor next_logits(const Seq2Seq& model, const Ids& previous, DecoderState& state);
// ln Σ exp(logits), or an error if they are no distribution.
double log_normaliser(std::span<const float> logits);
[[noreturn]] void fail_no_token_allowed();

}  // namespace heed::detail
