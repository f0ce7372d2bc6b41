#include "models/translation/rnn_attention.hpp"

#include "autograd/ops.hpp"
#include "datasets/special_tokens.hpp"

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

// The state's rows are each decoder layer's hidden and cell states.
DecoderState AttentionRnn::start(const Ids& source) const {
  const Mask visible = source != pad_token;  // [B, S]
  const RecurrentOutput encoded = encode(source);
  DecoderState state{.memories = {attention_->prepare(encoded.outputs, visible)}};
  for (const Tensor& hidden : chunk(tanh(bridge_(encoded.last())), std::ssize(decoder_), 1)) {
    state.tensors.insert(state.tensors.end(), {hidden, Tensor()});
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
  std::vector<Tensor>& states = state.tensors;
  const Tensor& top = states[states.size() - 2];  // [R, H], the last layer's hidden state
  Tensor embedded = drop(embed_target(tokens));   // [R, T, E]
  std::vector<Tensor> hiddens, contexts;
  for (const Tensor& token : unbind(embedded, 1)) {
    Tensor context = (*attention_)(top, state.memories[0]).context;  // [R, H]
    Tensor x = merge(context, token);
    for (std::size_t layer = 0; layer < decoder_.size(); ++layer) {
      Tensor &hidden = states[2 * layer], &cell = states[2 * layer + 1];
      const RecurrentState next = decoder_[layer](layer == 0 ? x : drop(x), {hidden, cell});
      x = hidden = next.hidden;
      cell = next.cell;
    }
    hiddens.push_back(top);
    contexts.push_back(context);
  }
  return read_out({stack_along(hiddens, 1), stack_along(contexts, 1), embedded});
}

}  // namespace heed::detail
