#include "models/classification/keyword_classifier.hpp"

#include "autograd/modes.hpp"
#include "autograd/ops.hpp"
#include "datasets/batching.hpp"
#include "models/io/save_model.hpp"

namespace heed {
namespace {

void list_keyword_classifier_fields(ConfigSchema& field, KeywordClassifierConfig& config) {
  field.architecture("keyword-classifier");
  field.labels("labels", config.labels);
  field.layer_size("embedding_size", config.embedding_size);
  field("hard", config.hard);
  field("baseline", config.baseline);
}

}  // namespace

KeywordClassifier::KeywordClassifier(const KeywordClassifierConfig& config, Tokenizer tokenizer)
    : TextModel(std::move(tokenizer)),
      config_(checked_config(config, list_keyword_classifier_fields)),
      keys_(child("keys", small_embedding(config.embedding_size))),
      values_(child("values", small_embedding(config.embedding_size))),
      score_(child("score", Linear(config.embedding_size, 1, {.bias = false}))),
      output_(child("output", Linear(config.embedding_size, std::ssize(config.labels)))) {}

KeywordClassifier::Reading KeywordClassifier::read(const std::vector<Encoded>& batch) const {
  const Ids words = pad_tokens(each(batch, &Encoded::words));
  const Mask real = words != pad_token;
  const Tensor scores = squeeze(score_(keys_(words)), 2);  // [B, T]
  const Tensor weights = softmax(scores, real);
  if (!config_.hard) return {output_(sum(unsqueeze(weights, 2) * values_(words), 1)), weights, {}};

  const HardChoice choice = hard_attention(scores, values_(words), real);
  return {output_(choice.context), weights, choice.log_probability};
}

Loss KeywordClassifier::loss(const std::vector<Encoded>& batch) const {
  const Reading reading = read(batch);
  const Ids labels(each(batch, &Encoded::label));
  Loss loss = cross_entropy(reading.logits, labels);
  if (!config_.hard) return loss;

  // A choice's reward is ln p(right label). Its baseline is the mean reward of the batch's other
  // examples, which does not depend on it.
  const Tensor reward = squeeze(gather(log_softmax(reading.logits), 1, unsqueeze(labels, 1)), 1);
  const Tensor others = (sum(reward) - reward) / std::max<float>(labels.numel() - 1, 1);
  loss.sum =
      loss.sum + reinforce(reading.log_probability, reward, config_.baseline ? others : scalar(0));
  return loss;
}

int KeywordClassifier::count_right(const std::vector<Encoded>& batch) const {
  return count_true(argmax(read(batch).logits) == Ids(each(batch, &Encoded::label)));
}

Prediction KeywordClassifier::predict(const std::string& text) const {
  const Inference inference;
  const Reading reading = read({encode({text})});
  Prediction prediction = detail::predict_label(reading.logits, config_.labels);
  prediction.attention = {
      text, {attention_layer("words", {prediction.answer}, words_of(text), reading.weights)}};
  return prediction;
}

KeywordClassifier::Encoded KeywordClassifier::encode(const LabelledText& example) const {
  return {ids_of(example.text), detail::label_index(config_.labels, example.label)};
}

KeywordClassifier KeywordClassifier::load(const std::filesystem::path& folder) {
  return load_model<KeywordClassifier>(folder, list_keyword_classifier_fields);
}

void KeywordClassifier::save(const std::filesystem::path& folder) const {
  save_model(folder, *this, config_, list_keyword_classifier_fields, tokenizer());
}

}  // namespace heed
