#include "models/translation/pre_attention.hpp"

#include "autograd/ops.hpp"
#include "datasets/tokenizers/special_tokens.hpp"

namespace heed::detail {

PreAttention::PreAttention(const TranslatorConfig& c, std::unique_ptr<Attention> attention)
    : RecurrentTranslator(c, 2 * c.hidden_size),
      pre_decoder_(child("pre_decoder", Recurrent(c.cell, c.embedding_size, c.hidden_size))),
      query_(child("query", Linear(c.hidden_size, c.hidden_size))),
      key_(child("key", Linear(c.hidden_size, c.hidden_size, {.bias = false}))),
      attention_(child("attention", std::move(attention))),
      decoder_(child("decoder", Recurrent(c.cell, c.hidden_size, c.hidden_size,
                                          {.layers = c.decoder_layers, .dropout = c.dropout}))) {}

// The state's rows are the hidden and cell states of both halves, which start at zero.
DecoderState PreAttention::start(const Ids& source) const {
  Tensor encoded = encode(source).outputs;  // [B, S, H]
  return {.memories = {attention_->prepare(key_(encoded), encoded, source != pad_token)},
          .tensors = std::vector<Tensor>(4)};
}

Tensor PreAttention::decode(const Ids& tokens, DecoderState& state) const {
  Tensor so_far = continue_recurrence(pre_decoder_, drop(embed_target(tokens)), state, 0);
  Tensor found = so_far + (*attention_)(query_(so_far), state.memories[0]).context;  // [R, T, H]
  return read_out({continue_recurrence(decoder_, found, state, 2), found});
}

}  // namespace heed::detail
