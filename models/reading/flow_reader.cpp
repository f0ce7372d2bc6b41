#include "models/reading/flow_reader.hpp"

#include "autograd/ops.hpp"
#include "datasets/tokenizers/special_tokens.hpp"
#include "models/io/save_model.hpp"

namespace heed {
namespace {

void list_flow_reader_fields(ConfigSchema& field, FlowReaderConfig& config) {
  field.architecture("flow-reader");
  field.layer_size("embedding_size", config.embedding_size);
  field.layer_size("hidden_size", config.hidden_size);
  field("dropout", config.dropout, 0, 1);
}

}  // namespace

FlowReader::FlowReader(const FlowReaderConfig& config, Tokenizer tokenizer)
    : SpanReader(std::move(tokenizer)),
      config_(checked_config(config, list_flow_reader_fields)),
      embed_(child("embed", Embedding(this->tokenizer().size(), config.embedding_size))),
      context_(child("context", BiLSTM(config.embedding_size, config.hidden_size))),
      flow_(child("flow", AttentionFlow(2 * config.hidden_size))),
      modelling_(child("modelling", BiLSTM(8 * config.hidden_size, config.hidden_size,
                                           {.layers = 2, .dropout = config.dropout}))),
      end_modelling_(child("end_modelling", BiLSTM(2 * config.hidden_size, config.hidden_size))),
      start_(child("start", Linear(10 * config.hidden_size, 1, {.bias = false}))),
      end_(child("end", Linear(10 * config.hidden_size, 1, {.bias = false}))) {}

SpanReader::SpanScores FlowReader::read(const Ids& passage, const Ids& question) const {
  const Mask in_passage = passage != pad_token, in_question = question != pad_token;
  const auto drop = [&](const Tensor& x) { return dropout(x, config_.dropout); };

  Tensor h = context_(drop(embed_(passage)), in_passage).outputs;    // [B, P, 2H]
  Tensor u = context_(drop(embed_(question)), in_question).outputs;  // [B, Q, 2H]
  const MutualAttention found = flow_(h, in_passage, u, in_question);
  Tensor g = drop(found.context);                      // [B, P, 8H]
  Tensor m = drop(modelling_(g, in_passage).outputs);  // [B, P, 2H]
  Tensor m2 = drop(end_modelling_(m, in_passage).outputs);
  return {squeeze(start_(concat({g, m}, 2)), 2), squeeze(end_(concat({g, m2}, 2)), 2), found};
}

FlowReader FlowReader::load(const std::filesystem::path& folder) {
  return load_model<FlowReader>(folder, list_flow_reader_fields);
}

void FlowReader::save(const std::filesystem::path& folder) const {
  save_model(folder, *this, config_, list_flow_reader_fields, tokenizer());
}

}  // namespace heed
