#include "models/translation/rnn.hpp"

#include "autograd/ops.hpp"

namespace heed::detail {

PlainRnn::PlainRnn(const TranslatorConfig& c)
    : RecurrentTranslator(c, 2 * c.hidden_size + c.embedding_size),
      bridge_(child("bridge", Linear(c.hidden_size, c.decoder_layers * c.hidden_size))),
      decoder_(child("decoder", Recurrent(c.cell, c.hidden_size + c.embedding_size, c.hidden_size,
                                          {.layers = c.decoder_layers, .dropout = c.dropout}))) {}

// The state's rows are the context, then the decoder's hidden and cell states.
DecoderState PlainRnn::start(const Ids& source) const {
  Tensor context = encode(source).last();  // [B, H]
  Tensor hidden =
      reshape(tanh(bridge_(context)), {source.size(0), -1, context.size(1)});  // [B, layers, H]
  return {.tensors = {context, hidden, Tensor()}};
}

Tensor PlainRnn::decode(const Ids& tokens, DecoderState& state) const {
  Tensor embedded = drop(embed_target(tokens));  // [R, T, E]
  Tensor context = unsqueeze(state.tensors[0], 1);
  context = expand(context, context.shape().with(1, tokens.size(1)));  // [R, T, H]
  Tensor hidden =
      continue_recurrence(decoder_, concat({context, embedded}, 2), state, 1);  // [R, T, H]
  return read_out({hidden, context, embedded});
}

}  // namespace heed::detail
