#pragma once

#include "models/translation/recurrent_translator.hpp"

namespace heed::detail {

// The encoder-decoder without attention (Cho et al., 2014). The whole source is squeezed into one
// context vector, which starts the decoder and enters it again at every step.
class PlainRnn : public RecurrentTranslator {
 public:
  explicit PlainRnn(const TranslatorConfig& config);
  DecoderState start(const Ids& source) const override;

 private:
  Tensor decode(const Ids& tokens, DecoderState& state) const override;

  Linear bridge_;
  Recurrent decoder_;
};

}  // namespace heed::detail
