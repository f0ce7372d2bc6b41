#pragma once

#include "models/translation/config.hpp"
#include "nn/dropout.hpp"
#include "nn/embedding.hpp"
#include "nn/linear.hpp"

namespace heed::detail {

// What the four translators share: embeddings going in, and the output layer coming out. Each of
// them supplies start() and decode().
class EncoderDecoder : public Seq2Seq {
 public:
  Tensor step(const Ids& previous, DecoderState& state) const final;
  Tensor logits(const Ids& source, const Ids& target) const final;

 protected:
  explicit EncoderDecoder(const TranslatorConfig& config);

  // Reads T more target tokens [R, T], the first of them at state.position, and returns the
  // features [R, T, embedding_size] from which the output layer predicts each one's successor.
  // Training calls it once with a whole sentence, and a search once for each token.
  virtual Tensor decode(const Ids& tokens, DecoderState& state) const = 0;

  // [B, T] -> [B, T, embedding_size], with a variance of about 1.
  Tensor embed_source(const Ids& tokens) const;
  Tensor embed_target(const Ids& tokens) const;

  Loss forced_loss(const Ids& source, const Ids& target,
                   const CrossEntropyOptions& options) const final;

  Dropout drop;

 private:
  Tensor features(const Ids& source, const Ids& target) const;

  Embedding source_embedding_, target_embedding_;
  Linear output_;
};

}  // namespace heed::detail
