#pragma once

#include <any>
#include <vector>

#include "autograd/array.hpp"
#include "datasets/tokenizers/special_tokens.hpp"
#include "nn/attention.hpp"
#include "nn/losses.hpp"
#include "nn/module.hpp"

namespace heed {

// All that a decoder carries from step to step. It is a plain value, so that a search can copy,
// reorder and drop hypotheses without knowing the model.
//
// There are B sources and R = n * B hypotheses, of which each n neighbours share a source.
struct DecoderState {
  std::vector<Memory> memories = {};  // B rows each, fixed by start(): the prepared source
  std::vector<Tensor> tensors = {};   // R rows each, or undefined: hidden states, caches
  std::vector<Ids> ids = {};          // the same for ids, such as the tokens so far
  int position = 0;                   // the steps taken so far, counted by whoever calls step()
  std::any cache = {};  // R rows that grow in place: see cache_of() in <heed/attention.hpp>
};

struct Seq2SeqLossOptions {
  float smoothing = 0;
  // In a Training scope, the chance that a step is fed the true previous token rather than the
  // model's own best guess.
  float teacher_forcing = 1;
  float word_dropout = 0;  // of the source: see drop_words()
};

// A model that writes one sequence given another. Define start() and step(), and it can be trained
// and searched. The rest need no overriding.
//
// Rows of `source` [B, S] and `target` [B, T] are tokens, then end_token, then pad_token.
class Seq2Seq : public Module {
 public:
  // Reads the source. The state has one hypothesis for each row.
  virtual DecoderState start(const Ids& source) const = 0;
  // Takes each hypothesis's last token [R] (start_token at first), updates `state`, and returns
  // the next token's logits [R, vocab].
  virtual Tensor step(const Ids& previous, DecoderState& state) const = 0;

  // The logits [B, T, vocab] of each target position, given the true tokens before it.
  // It calls step() T times; an override that does them all at once trains faster.
  virtual Tensor logits(const Ids& source, const Ids& target) const;
  // Override this if the vocabulary is not one of heed's own.
  virtual SpecialTokens special_tokens() const { return {}; }

  // Cross-entropy over the target's tokens. Override it to add a term of your own.
  virtual Loss loss(const Ids& source, const Ids& target,
                    const Seq2SeqLossOptions& options = {}) const;

 protected:
  // What loss() calls with full teacher forcing. Override it only to make that faster.
  virtual Loss forced_loss(const Ids& source, const Ids& target,
                           const CrossEntropyOptions& options) const;
};

// In a Training scope, makes each token of text unknown_token with the given probability. A model
// then learns to do without any one word, and what to make of words that it has never seen.
// [...] -> [...]
Ids drop_words(const Ids& tokens, float probability, const SpecialTokens& special = {});

// What a decoder reads while it writes `target` [B, T]: start_token, then all but the last column.
Ids shift_right(const Ids& target, int start = start_token);

namespace detail {
void check_source_and_target(const char* name, const Ids& source, const Ids& target);
}  // namespace detail

}  // namespace heed
