#include "models/reading/coattention_reader.hpp"

#include "autograd/ops.hpp"
#include "datasets/tokenizers/special_tokens.hpp"
#include "models/io/save_model.hpp"

namespace heed {
namespace {

void list_coattention_reader_fields(ConfigSchema& field, CoattentionReaderConfig& config) {
  field.architecture("coattention-reader");
  field.layer_size("embedding_size", config.embedding_size);
  field.layer_size("hidden_size", config.hidden_size);
  field("dropout", config.dropout, 0, 1);
}

}  // namespace

CoattentionReader::CoattentionReader(const CoattentionReaderConfig& config, Tokenizer tokenizer)
    : SpanReader(std::move(tokenizer)),
      config_(checked_config(config, list_coattention_reader_fields)),
      embed_(child("embed", Embedding(this->tokenizer().size(), config.embedding_size))),
      encoder_(child("encoder", LSTM(config.embedding_size, config.hidden_size))),
      project_(child("project", Linear(config.hidden_size, config.hidden_size))),
      fusion_(child("fusion", BiLSTM(3 * config.hidden_size, config.hidden_size))),
      ends_(child("ends", Linear(2 * config.hidden_size, 2, {.bias = false}))) {}

SpanReader::SpanScores CoattentionReader::read(const Ids& passage, const Ids& question) const {
  const Mask in_passage = passage != pad_token, in_question = question != pad_token;
  const auto drop = [&](const Tensor& x) { return dropout(x, config_.dropout); };

  // One LSTM reads both. A further layer lets the question's space differ from the passage's.
  Tensor d = encoder_(drop(embed_(passage)), in_passage).outputs;                    // [B, P, H]
  Tensor q = tanh(project_(encoder_(drop(embed_(question)), in_question).outputs));  // [B, Q, H]
  const MutualAttention found = coattention(d, in_passage, q, in_question);
  Tensor fused = fusion_(drop(concat({d, found.context}, 2)), in_passage).outputs;  // [B, P, 2H]
  const std::vector<Tensor> ends = unbind(ends_(drop(fused)), 2);
  return {ends[0], ends[1], found};
}

CoattentionReader CoattentionReader::load(const std::filesystem::path& folder) {
  return load_model<CoattentionReader>(folder, list_coattention_reader_fields);
}

void CoattentionReader::save(const std::filesystem::path& folder) const {
  save_model(folder, *this, config_, list_coattention_reader_fields, tokenizer());
}

}  // namespace heed
