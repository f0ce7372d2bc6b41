#include "models/language/recurrent_language_model.hpp"

#include <typeinfo>

#include "autograd/ops.hpp"
#include "models/io/save_model.hpp"
#include "nn/init.hpp"

namespace heed {
namespace {

void list_recurrent_language_model_fields(ConfigSchema& field,
                                          RecurrentLanguageModelConfig& config) {
  field.architecture("recurrent-language-model");
  field("context", config.context, 1, max_text_tokens);
  field.layer_size("embedding_size", config.embedding_size);
  field.layer_size("hidden_size", config.hidden_size);
  field("window", config.window, 0, max_text_tokens);
  field("roles", config.roles,
        {{"plain", StateRoles::plain},
         {"key-value", StateRoles::key_value},
         {"key-value-predict", StateRoles::key_value_predict}});
  field("dropout", config.dropout, 0, 1);
}

int role_size(const RecurrentLanguageModelConfig& config) {
  const int parts = config.window > 0 ? part_count(config.roles) : 1;
  if (config.hidden_size % parts != 0) {
    detail::fail("hidden_size {} does not divide into {} roles", config.hidden_size, parts);
  }
  return config.hidden_size / parts;
}

}  // namespace

RecurrentLanguageModel::RecurrentLanguageModel(const RecurrentLanguageModelConfig& config,
                                               Tokenizer tokenizer)
    : LanguageModel(std::move(tokenizer)),
      config_(checked_config(config, list_recurrent_language_model_fields)),
      embed_(child("embed", Embedding(vocab(), config.embedding_size,
                                      {normal_init({vocab(), config.embedding_size}, 0.1F)}))),
      lstm_(child("lstm", LSTM(config.embedding_size, config.hidden_size))),
      project_(child("project", Linear(role_size(config), config.embedding_size))),
      output_(child("output", Linear(config.embedding_size, vocab(), {.weight = embed_.weight}))) {
  if (config.window > 0) {
    attention_ =
        child("attention", WindowedAttention(role_size(config), config.window, config.roles));
  }
}

Tensor RecurrentLanguageModel::features(const Ids& tokens) const {
  Tensor states = lstm_(dropout(embed_(tokens), config_.dropout)).outputs;  // [B, T, hidden]
  states = dropout(states, config_.dropout);
  return project_(attention_ ? (*attention_)(states).context : states);
}

// The state keeps the LSTM's own, and its outputs for as far back as the attention looks.
Tensor RecurrentLanguageModel::features_from_state(const Ids& tokens, DecoderState& state) const {
  // A subclass may have features() of its own.
  if (typeid(*this) != typeid(RecurrentLanguageModel)) return features(state.ids[0]);
  state.tensors.resize(3);
  Tensor &hidden = state.tensors[0], &cell = state.tensors[1], &recent = state.tensors[2];
  RecurrentState before;
  if (hidden.defined()) before = {unsqueeze(hidden, 0), unsqueeze(cell, 0)};
  const RecurrentOutput read = lstm_(dropout(embed_(tokens), config_.dropout), {}, before);
  hidden = squeeze(read.state.hidden, 0);
  cell = squeeze(read.state.cell, 0);

  const Tensor states = dropout(read.outputs, config_.dropout);
  recent = recent.defined() ? concat({recent, states}, 1) : states;
  const int kept = config_.window + 1;
  if (recent.size(1) > kept) recent = narrow(recent, 1, -kept, kept);
  return project_(attention_ ? (*attention_)(recent).context : recent);
}

RecurrentLanguageModel RecurrentLanguageModel::load(const std::filesystem::path& folder) {
  return load_model<RecurrentLanguageModel>(folder, list_recurrent_language_model_fields);
}

void RecurrentLanguageModel::save(const std::filesystem::path& folder) const {
  save_model(folder, *this, config_, list_recurrent_language_model_fields, tokenizer());
}

}  // namespace heed
