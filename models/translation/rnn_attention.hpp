#pragma once

#include <optional>

#include "models/translation/recurrent_translator.hpp"

namespace heed::detail {

// The translator that learns to align (Bahdanau et al., 2015). Before each word, the decoder's
// last state chooses which of the encoder's states to read.
class AttentionRnn : public RecurrentTranslator {
 public:
  AttentionRnn(const TranslatorConfig& config, std::unique_ptr<Attention> attention);
  DecoderState start(const Ids& source) const override;

 private:
  Tensor decode(const Ids& tokens, DecoderState& state) const override;
  Tensor merge(const Tensor& context, const Tensor& token) const;

  Merge merge_kind_;
  Linear bridge_;
  std::unique_ptr<Attention> attention_;
  std::optional<Linear> merge_;
  std::vector<RecurrentCell> decoder_;
};

}  // namespace heed::detail
