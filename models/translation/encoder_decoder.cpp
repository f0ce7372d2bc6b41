#include "models/translation/encoder_decoder.hpp"

#include <cmath>

#include "autograd/ops.hpp"
#include "nn/init.hpp"

namespace heed::detail {

namespace {

// Rows have length about 1, which suits the output layer. Used as embeddings they are scaled up by
// √size (Vaswani et al., 2017), so that one matrix can do both jobs (Press and Wolf, 2017).
Tensor token_vectors(const TranslatorConfig& config) {
  return normal_init({config.vocab_size, config.embedding_size},
                     1 / std::sqrt(static_cast<float>(config.embedding_size)));
}

Tensor scaled_embedding(const Embedding& table, const Ids& tokens) {
  if (tokens.rank() != 2) fail("expected token ids [batch, time], got {}", tokens.shape());
  return table(tokens) * std::sqrt(static_cast<float>(table.weight.size(1)));
}

}  // namespace

EncoderDecoder::EncoderDecoder(const TranslatorConfig& c)
    : drop(c.dropout),
      source_embedding_(
          child("source_embedding", Embedding(c.vocab_size, c.embedding_size, {token_vectors(c)}))),
      target_embedding_(
          child("target_embedding",
                Embedding(c.vocab_size, c.embedding_size,
                          {c.tie_embeddings ? source_embedding_.weight : token_vectors(c)}))),
      output_(child("output", Linear(c.embedding_size, c.vocab_size,
                                     {.bias = false,
                                      .weight = c.tie_embeddings ? source_embedding_.weight
                                                                 : token_vectors(c)}))) {}

Tensor EncoderDecoder::embed_source(const Ids& tokens) const {
  return scaled_embedding(source_embedding_, tokens);
}

Tensor EncoderDecoder::embed_target(const Ids& tokens) const {
  return scaled_embedding(target_embedding_, tokens);
}

Tensor EncoderDecoder::features(const Ids& source, const Ids& target) const {
  check_source_and_target("logits", source, target);
  DecoderState state = start(source);
  return decode(shift_right(target), state);
}

Tensor EncoderDecoder::step(const Ids& previous, DecoderState& state) const {
  return output_(squeeze(decode(unsqueeze(previous, 1), state), 1));
}

Tensor EncoderDecoder::logits(const Ids& source, const Ids& target) const {
  return output_(features(source, target));
}

Loss EncoderDecoder::forced_loss(const Ids& source, const Ids& target,
                                 const CrossEntropyOptions& options) const {
  return cross_entropy(output_, features(source, target), target, options);
}

}  // namespace heed::detail
