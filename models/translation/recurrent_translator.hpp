#pragma once

#include "models/translation/encoder_decoder.hpp"
#include "nn/layer_norm.hpp"
#include "nn/recurrent.hpp"

namespace heed::detail {

// What the three recurrent translators share: how they read the source and make their prediction.
class RecurrentTranslator : public EncoderDecoder {
 protected:
  // `readout_inputs` is the total size of the parts that will be given to read_out().
  RecurrentTranslator(const TranslatorConfig& config, int readout_inputs);

  // A bidirectional pass: source [B, S] -> outputs [B, S, hidden_size].
  RecurrentOutput encode(const Ids& source) const;

  // A dense layer from parts [R, T, ...], side by side, to features [R, T, embedding_size].
  Tensor read_out(const std::vector<Tensor>& parts) const;

 private:
  Recurrent encoder_;
  Linear readout_;
  LayerNorm readout_norm_;
};

// Runs `layer` on x [R, T, inputs] from the state in rows[first] (hidden) and rows[first + 1]
// (cell), and leaves its new state there. A search needs them as [R, layers, hidden].
Tensor continue_recurrence(const Recurrent& layer, const Tensor& x, DecoderState& state, int first);

}  // namespace heed::detail
