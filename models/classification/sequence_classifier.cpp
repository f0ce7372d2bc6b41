#include "models/classification/sequence_classifier.hpp"

#include "autograd/ops.hpp"
#include "datasets/batching.hpp"
#include "models/io/save_model.hpp"
#include "models/seq2seq.hpp"

namespace heed {
namespace {

void list_sequence_classifier_fields(ConfigSchema& field, SequenceClassifierConfig& config) {
  field.architecture("sequence-classifier");
  field.labels("labels", config.labels);
  field.layer_size("embedding_size", config.embedding_size);
  field.layer_size("hidden_size", config.hidden_size);
  field("cell", config.cell,
        {{"gru", CellType::gru}, {"lstm", CellType::lstm}, {"rnn", CellType::rnn}});
  field("bidirectional", config.bidirectional);
  field("pooling", config.pooling,
        {{"last", Pooling::last}, {"max", Pooling::max}, {"attention", Pooling::attention}});
  field("dropout", config.dropout, 0, 1);
  field("word_dropout", config.word_dropout, 0, 1);
}

}  // namespace

SequenceClassifier::SequenceClassifier(const SequenceClassifierConfig& config, Tokenizer tokenizer)
    : TextModel(std::move(tokenizer)),
      config_(checked_config(config, list_sequence_classifier_fields)),
      embed_(child("embed", small_embedding(config.embedding_size))),
      recurrent_(
          child("recurrent", Recurrent(config.cell, config.embedding_size, config.hidden_size,
                                       {.bidirectional = config.bidirectional}))),
      output_(child("output", Linear((config.bidirectional ? 2 : 1) * config.hidden_size,
                                     std::ssize(config.labels)))) {
  if (config.pooling == Pooling::attention) {
    attention_ = child("attention", AttentionPooling(output_.weight.size(1)));
  }
}

int SequenceClassifier::use_vectors(const WordVectors& vectors, bool frozen) {
  const EmbeddingTable table = embedding_table(vectors, tokenizer());
  if (table.values.size(1) != config_.embedding_size) {
    detail::fail("the word vectors have {} numbers each, but embedding_size is {}",
                 table.values.size(1), config_.embedding_size);
  }
  embed_.weight.copy_from(table.values);
  embed_.weight.set_requires_grad(!frozen);
  return table.found;
}

// The logits [B, labels], and with attention pooling its weights [B, T].
Attended SequenceClassifier::read(const std::vector<Encoded>& batch) const {
  const Ids words = drop_words(pad_tokens(each(batch, &Encoded::words)), config_.word_dropout);
  const Mask real = words != pad_token;
  const RecurrentOutput states = recurrent_(dropout(embed_(words), config_.dropout), real);

  Attended pooled;
  if (attention_) {
    pooled = attention_->pool(states.outputs, real);
  } else {
    pooled.context =
        config_.pooling == Pooling::max ? max_pool(states.outputs, real) : states.last();
  }
  return {output_(dropout(pooled.context, config_.dropout)), pooled.weights};
}

Prediction SequenceClassifier::predict(const std::string& text) const {
  const Inference inference;
  const auto [logits, weights] = read({encode({text})});
  Prediction prediction = detail::predict_label(logits, config_.labels);
  prediction.attention.title = text;
  if (attention_) {
    prediction.attention.layers = {
        attention_layer("words", {prediction.answer}, words_of(text), weights)};
  }
  return prediction;
}

SequenceClassifier::Encoded SequenceClassifier::encode(const LabelledText& example) const {
  return {ids_of(example.text), detail::label_index(config_.labels, example.label)};
}

Loss SequenceClassifier::loss(const std::vector<Encoded>& batch) const {
  return cross_entropy(read(batch).context, Ids(each(batch, &Encoded::label)));
}

int SequenceClassifier::count_right(const std::vector<Encoded>& batch) const {
  return count_true(argmax(read(batch).context) == Ids(each(batch, &Encoded::label)));
}

SequenceClassifier SequenceClassifier::load(const std::filesystem::path& folder) {
  return load_model<SequenceClassifier>(folder, list_sequence_classifier_fields);
}

void SequenceClassifier::save(const std::filesystem::path& folder) const {
  save_model(folder, *this, config_, list_sequence_classifier_fields, tokenizer());
}

}  // namespace heed
