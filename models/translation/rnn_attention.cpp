#include "models/translation/rnn_attention.hpp"

#include "autograd/ops.hpp"
#include "datasets/tokenizers/special_tokens.hpp"
#include "models/translation/layer_state.hpp"

namespace heed::detail {

AttentionRnn::AttentionRnn(const TranslatorConfig& c, std::unique_ptr<Attention> attention)
    : RecurrentTranslator(c, 2 * c.hidden_size + c.embedding_size),
      merge_kind_(c.merge),
      bridge_(child("bridge", Linear(c.hidden_size, c.decoder_layers * c.hidden_size))),
      attention_(child("attention", std::move(attention))) {
  const int both = c.hidden_size + c.embedding_size;
  if (c.merge == Merge::dense) merge_ = child("merge", Linear(both, c.hidden_size));
  if (c.merge == Merge::sum && c.embedding_size != c.hidden_size) {
    merge_ = child("merge", Linear(c.embedding_size, c.hidden_size, {.bias = false}));
  }
  int inputs = c.merge == Merge::concat ? both : c.hidden_size;
  decoder_ = children("decoder", c.decoder_layers, [&] {
    return RecurrentCell(c.cell, std::exchange(inputs, c.hidden_size), c.hidden_size);
  });
}

// Each decoder layer's hidden state starts from the encoder's last, and an LSTM's cell from zero.
DecoderState AttentionRnn::start(const Ids& source) const {
  const Mask visible = source != pad_token;  // [B, S]
  const RecurrentOutput encoded = encode(source);
  DecoderState state{.memories = {attention_->prepare(encoded.outputs, visible)},
                     .tensors = empty_layer_states(decoder_.size())};
  const std::vector<Tensor> hiddens = chunk(tanh(bridge_(encoded.last())), std::ssize(decoder_), 1);
  for (std::size_t layer = 0; layer < decoder_.size(); ++layer) {
    set_layer_state(state, layer, RecurrentState{hiddens[layer]});
  }
  return state;
}

// context [R, H], token [R, E] -> the decoder's input
Tensor AttentionRnn::merge(const Tensor& context, const Tensor& token) const {
  if (merge_kind_ == Merge::sum) return context + (merge_ ? (*merge_)(token) : token);
  Tensor both = concat({context, token}, 1);
  return merge_kind_ == Merge::dense ? tanh((*merge_)(both)) : both;
}

Tensor AttentionRnn::decode(const Ids& tokens, DecoderState& state) const {
  // The last layer's hidden state [R, H] is the query.
  Tensor top = layer_state<RecurrentState>(state, decoder_.size() - 1).hidden;
  Tensor embedded = drop(embed_target(tokens));  // [R, T, E]
  std::vector<Tensor> hiddens, contexts;
  for (const Tensor& token : unbind(embedded, 1)) {
    Tensor context = (*attention_)(top, state.memories[0]).context;  // [R, H]
    Tensor x = merge(context, token);
    for (std::size_t layer = 0; layer < decoder_.size(); ++layer) {
      const RecurrentState next =
          decoder_[layer](layer == 0 ? x : drop(x), layer_state<RecurrentState>(state, layer));
      set_layer_state(state, layer, next);
      x = next.hidden;
    }
    top = x;
    hiddens.push_back(top);
    contexts.push_back(context);
  }
  return read_out({stack_along(hiddens, 1), stack_along(contexts, 1), embedded});
}

}  // namespace heed::detail
