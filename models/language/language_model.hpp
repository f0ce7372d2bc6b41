#pragma once

#include "models/cached_decoder.hpp"
#include "models/decoding/sampling.hpp"
#include "models/prediction.hpp"
#include "models/seq2seq.hpp"

namespace heed {

struct GenerateOptions {
  int tokens = 200;
  float temperature = 1;  // 0 is greedy
  int top_k = 0;
  float top_p = 1;
  int no_repeat = 0;
  std::uint64_t seed = 0;
};

// Predicts each token of a text from the context() tokens before it. To write one, override
// features() and output().
//
// It is a Seq2Seq whose source is a prompt, so every search in models/decoding can continue a text.
// The prompts of one batch must have the same length. It never learns to end: bound its length.
class LanguageModel : public Seq2Seq, public detail::CachedDecoder {
 public:
  const Tokenizer& tokenizer() const { return tokenizer_; }
  virtual int context() const = 0;

  // What follows `prompt`, which must not be empty.
  std::string generate(const std::string& prompt, const GenerateOptions& options = {}) const;
  // Every attention layer's weights, on the last context() tokens of `text`.
  AttentionExample attention(const std::string& text) const;

  // Rows [B, T] of running text, with T at most context() + 1: each token after the first is
  // predicted. Padding at their ends is ignored.
  Loss text_loss(const Ids& rows) const;
  // The mean loss for every token but the first, from a text cut into windows of context().
  double mean_loss(const std::vector<int>& tokens) const;

  DecoderState start(const Ids& source) const final;
  Tensor step(const Ids& previous, DecoderState& state) const final;

 protected:
  explicit LanguageModel(Tokenizer tokenizer);
  int vocab() const { return tokenizer_.size(); }

  // tokens [B, T] -> [B, T, size]. Position t must not depend on later tokens.
  virtual Tensor features(const Ids& tokens) const = 0;
  // Features to the next token's logits.
  virtual const Linear& output() const = 0;

 private:
  // Features [B, any, size] whose last position is that of the state's view, which `tokens` have
  // just joined. This reads the whole view again; heed's own models keep the past in the state.
  virtual Tensor features_from_state(const Ids& tokens, DecoderState& state) const;

  Tokenizer tokenizer_;
};

}  // namespace heed
