#include "models/translation/recurrent_translator.hpp"

#include "autograd/ops.hpp"
#include "datasets/tokenizers/special_tokens.hpp"

namespace heed::detail {

RecurrentTranslator::RecurrentTranslator(const TranslatorConfig& c, int readout_inputs)
    : EncoderDecoder(c),
      encoder_(child(
          "encoder",
          Recurrent(c.cell, c.embedding_size, c.hidden_size / 2,
                    {.layers = c.encoder_layers, .bidirectional = true, .dropout = c.dropout}))),
      readout_(child("readout", Linear(readout_inputs, c.embedding_size))),
      readout_norm_(child("readout_norm", LayerNorm(c.embedding_size))) {}

RecurrentOutput RecurrentTranslator::encode(const Ids& source) const {
  return encoder_(drop(embed_source(source)), source != pad_token);
}

Tensor RecurrentTranslator::read_out(const std::vector<Tensor>& parts) const {
  return readout_norm_(readout_(drop(concat(parts, 2))));
}

Tensor continue_recurrence(const Recurrent& layer, const Tensor& x, DecoderState& state,
                           int first) {
  const auto swapped = [](const Tensor& part) {
    return part.defined() ? transpose(part, 0, 1) : part;
  };
  Tensor &hidden = state.tensors.at(first), &cell = state.tensors.at(first + 1);
  const RecurrentOutput result = layer(x, {}, {swapped(hidden), swapped(cell)});
  hidden = swapped(result.state.hidden);
  cell = swapped(result.state.cell);
  return result.outputs;
}

}  // namespace heed::detail
