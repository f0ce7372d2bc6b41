#include "models/classification/entailment_classifier.hpp"

#include "autograd/ops.hpp"
#include "datasets/batching.hpp"
#include "models/io/save_model.hpp"
#include "nn/pooling.hpp"

namespace heed {
namespace {

void list_entailment_classifier_fields(ConfigSchema& field, EntailmentClassifierConfig& config) {
  field.architecture("entailment-classifier");
  field.labels("labels", config.labels);
  field.layer_size("embedding_size", config.embedding_size);
  field.layer_size("hidden_size", config.hidden_size);
  field("attention", config.attention,
        {{"none", PairAttention::none},
         {"word-by-word", PairAttention::word_by_word},
         {"two-way", PairAttention::two_way}});
  field("dropout", config.dropout, 0, 1);
  field("matching", config.matching);
}

// How many vectors compare() puts side by side.
int compared_parts(const EntailmentClassifierConfig& config) {
  const bool attends = config.attention != PairAttention::none;
  return config.matching ? (attends ? 6 : 4) : (attends ? 2 : 1);
}

}  // namespace

EntailmentClassifier::EntailmentClassifier(const EntailmentClassifierConfig& config,
                                           Tokenizer tokenizer)
    : TextModel(std::move(tokenizer)),
      config_(checked_config(config, list_entailment_classifier_fields)),
      embed_(child("embed", small_embedding(config.embedding_size))),
      first_(child("first", LSTM(config.embedding_size, config.hidden_size))),
      combine_(child("combine",
                     Linear(compared_parts(config) * config.hidden_size, config.hidden_size))),
      output_(child("output", Linear((config.attention == PairAttention::two_way ? 2 : 1) *
                                         config.hidden_size,
                                     std::ssize(config.labels)))) {
  if (!config.matching) second_ = child("second", LSTM(config.embedding_size, config.hidden_size));
  if (config.attention != PairAttention::none) {
    attention_ = child("attention", WordByWordAttention(config.hidden_size));
  }
}

// Reads second [B, T] in the light of first [B, S]: h* = tanh(W_p r_N + W_x h_N) [B, hidden], and
// the weights [B, T, S].
Attended EntailmentClassifier::compare(const Ids& first, const Ids& second) const {
  const Mask in_first = first != pad_token, in_second = second != pad_token;
  const RecurrentOutput before = first_(dropout(embed_(first), config_.dropout), in_first);
  const RecurrentOutput after = (second_ ? *second_ : first_)(
      dropout(embed_(second), config_.dropout), in_second, {.cell = before.state.cell});
  const Tensor p = before.last(), h = after.last();
  std::vector<Tensor> parts = {h};
  if (config_.matching) parts.insert(parts.end(), {p, p * h, abs(p - h)});
  if (!attention_) return {tanh(combine_(concat(parts, 1))), {}};

  const Attended found = (*attention_)(after.outputs, in_second, before.outputs, in_first);
  parts.push_back(found.context);
  if (config_.matching) {  // the worst mismatch between a word and what it attended to
    parts.push_back(
        max_pool(abs(matmul(found.weights, before.outputs) - after.outputs), in_second));
  }
  return {tanh(combine_(concat(parts, 1))), found.weights};
}

EntailmentClassifier::Judgement EntailmentClassifier::judge(
    const std::vector<Encoded>& batch) const {
  const Ids premise = pad_tokens(each(batch, &Encoded::premise));
  const Ids hypothesis = pad_tokens(each(batch, &Encoded::hypothesis));
  Attended forward = compare(premise, hypothesis), backward;
  if (config_.attention == PairAttention::two_way) {
    backward = compare(hypothesis, premise);
    forward.context = concat({forward.context, backward.context}, 1);
  }
  return {output_(dropout(forward.context, config_.dropout)), forward.weights, backward.weights};
}

Prediction EntailmentClassifier::predict(const std::string& premise,
                                         const std::string& hypothesis) const {
  const Inference inference;
  const auto [logits, forward, backward] = judge({encode({premise, hypothesis})});
  Prediction prediction = detail::predict_label(logits, config_.labels);
  prediction.attention.title = hypothesis;
  std::vector<AttentionLayer>& layers = prediction.attention.layers;
  if (backward.defined()) {
    layers.push_back(attention_layer("premise to hypothesis", words_of(premise),
                                     words_of(hypothesis), backward));
  }
  if (forward.defined()) {
    layers.push_back(
        attention_layer("hypothesis to premise", words_of(hypothesis), words_of(premise), forward));
  }
  return prediction;
}

EntailmentClassifier::Encoded EntailmentClassifier::encode(const SentencePair& example) const {
  return {ids_of(example.premise), ids_of(example.hypothesis),
          detail::label_index(config_.labels, example.label)};
}

Loss EntailmentClassifier::loss(const std::vector<Encoded>& batch) const {
  return cross_entropy(judge(batch).logits, Ids(each(batch, &Encoded::label)));
}

int EntailmentClassifier::count_right(const std::vector<Encoded>& batch) const {
  return count_true(argmax(judge(batch).logits) == Ids(each(batch, &Encoded::label)));
}

EntailmentClassifier EntailmentClassifier::load(const std::filesystem::path& folder) {
  return load_model<EntailmentClassifier>(folder, list_entailment_classifier_fields);
}

void EntailmentClassifier::save(const std::filesystem::path& folder) const {
  save_model(folder, *this, config_, list_entailment_classifier_fields, tokenizer());
}

}  // namespace heed
