#pragma once

#include "models/translation/recurrent_translator.hpp"

namespace heed::detail {

// A decoder in two halves with attention between them. The first LSTM reads the target so far and
// makes the queries; the second reads what they found. No query depends on an earlier answer, so
// in training a sentence's queries all attend at once, as in the Transformer.
class PreAttention : public RecurrentTranslator {
 public:
  PreAttention(const TranslatorConfig& config, std::unique_ptr<Attention> attention);
  DecoderState start(const Ids& source) const override;

 private:
  Tensor decode(const Ids& tokens, DecoderState& state) const override;

  Recurrent pre_decoder_;
  Linear query_, key_;
  std::unique_ptr<Attention> attention_;
  Recurrent decoder_;
};

}  // namespace heed::detail
