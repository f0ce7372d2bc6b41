#pragma once

#include <optional>

#include "models/cached_decoder.hpp"
#include "models/translation/encoder_decoder.hpp"
#include "nn/transformer_layers.hpp"

namespace heed::detail {

// The Transformer (Vaswani et al., 2017). Its layers are in nn/transformer_layers.hpp.
class Transformer : public EncoderDecoder, public CachedDecoder {
 public:
  explicit Transformer(const TranslatorConfig& config);
  DecoderState start(const Ids& source) const override;

 private:
  Tensor decode(const Ids& tokens, DecoderState& state) const override;
  Tensor with_positions(const Tensor& embedded, int first) const;

  std::vector<TransformerEncoderLayer> encoder_;
  std::vector<TransformerDecoderLayer> decoder_;
  std::optional<LayerNorm> encoder_norm_, decoder_norm_;  // pre-norm layers leave their sum raw
};

}  // namespace heed::detail
