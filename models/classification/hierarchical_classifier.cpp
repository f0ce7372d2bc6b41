#include "models/classification/hierarchical_classifier.hpp"

#include <numeric>

#include "autograd/ops.hpp"
#include "datasets/batching.hpp"
#include "models/io/save_model.hpp"
#include "models/seq2seq.hpp"

namespace heed {
namespace {

void list_hierarchical_classifier_fields(ConfigSchema& field,
                                         HierarchicalClassifierConfig& config) {
  field.architecture("hierarchical-classifier");
  field.labels("labels", config.labels);
  field.layer_size("embedding_size", config.embedding_size);
  field.layer_size("hidden_size", config.hidden_size);
  field("dropout", config.dropout, 0, 1);
  field("word_dropout", config.word_dropout, 0, 1);
}

}  // namespace

HierarchicalClassifier::HierarchicalClassifier(const HierarchicalClassifierConfig& config,
                                               Tokenizer tokenizer)
    : TextModel(std::move(tokenizer)),
      config_(checked_config(config, list_hierarchical_classifier_fields)),
      embed_(child("embed", small_embedding(config.embedding_size))),
      tokens_(child("tokens", AttentiveEncoder(config.embedding_size, config.hidden_size))),
      parts_(child("parts", AttentiveEncoder(2 * config.hidden_size, config.hidden_size))),
      output_(child("output", Linear(2 * config.hidden_size, std::ssize(config.labels)))) {}

// The lower level: N parts -> vectors [N, 2 * hidden], and their tokens' weights [N, T].
Attended HierarchicalClassifier::read_tokens(const std::vector<std::vector<int>>& parts) const {
  const Ids tokens = drop_words(pad_tokens(parts), config_.word_dropout);
  return tokens_(dropout(embed_(tokens), config_.dropout), tokens != pad_token);
}

// The same vectors, from groups of parts of like length, which need little padding.
Tensor HierarchicalClassifier::part_vectors(const std::vector<std::vector<int>>& parts) const {
  constexpr std::size_t group_size = 64;
  std::vector<int> order(parts.size()), places(parts.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](int i) { return parts[i].size(); });
  std::vector<Tensor> vectors;
  std::vector<std::vector<int>> group;
  for (int place = 0; place < std::ssize(order); ++place) {
    places[order[place]] = place;
    group.push_back(parts[order[place]]);
    if (group.size() < group_size && place + 1 < std::ssize(order)) continue;
    vectors.push_back(read_tokens(std::exchange(group, {})).context);
  }
  return index_select(concat(vectors, 0), 0, Ids(places));
}

// The logits [B, labels], and the parts' weights [B, P].
Attended HierarchicalClassifier::read(const std::vector<Encoded>& batch) const {
  // The parts of all the documents are read together. Number 0, an empty one, is their padding.
  std::vector<std::vector<int>> parts(1), numbers;
  for (const Encoded& document : batch) {
    numbers.emplace_back(document.parts.size());
    std::iota(numbers.back().begin(), numbers.back().end(), std::ssize(parts));
    parts.insert(parts.end(), document.parts.begin(), document.parts.end());
  }
  const Ids layout = pad_tokens(numbers);                         // [B, P]
  const Tensor vectors = embedding(part_vectors(parts), layout);  // [B, P, 2 * hidden]
  const Attended document = parts_(dropout(vectors, config_.dropout), layout != 0);
  return {output_(dropout(document.context, config_.dropout)), document.weights};
}

Prediction HierarchicalClassifier::predict(const std::vector<std::string>& parts) const {
  const Inference inference;
  const Encoded document = encode({parts});
  const auto [logits, weights] = read({document});
  Prediction prediction = detail::predict_label(logits, config_.labels);
  prediction.attention.title = parts.empty() ? "" : parts.front();
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const std::string name = fmt::format("part {}", i + 1);
    prediction.attention.layers.push_back(attention_layer(
        name, {name}, words_of(parts[i]), read_tokens({document.parts[i]}).weights));
  }
  prediction.attention.layers.push_back(
      attention_layer("parts", {prediction.answer}, parts, weights));
  return prediction;
}

HierarchicalClassifier::Encoded HierarchicalClassifier::encode(const Document& example) const {
  if (example.parts.size() > max_text_tokens) {
    detail::fail("a document has {} parts, and the limit is {}", example.parts.size(),
                 max_text_tokens);
  }
  Encoded document{{}, detail::label_index(config_.labels, example.label)};
  for (const std::string& part : example.parts) document.parts.push_back(ids_of(part));
  return document;
}

Loss HierarchicalClassifier::loss(const std::vector<Encoded>& batch) const {
  return cross_entropy(read(batch).context, Ids(each(batch, &Encoded::label)));
}

int HierarchicalClassifier::count_right(const std::vector<Encoded>& batch) const {
  return count_true(argmax(read(batch).context) == Ids(each(batch, &Encoded::label)));
}

HierarchicalClassifier HierarchicalClassifier::load(const std::filesystem::path& folder) {
  return load_model<HierarchicalClassifier>(folder, list_hierarchical_classifier_fields);
}

void HierarchicalClassifier::save(const std::filesystem::path& folder) const {
  save_model(folder, *this, config_, list_hierarchical_classifier_fields, tokenizer());
}

}  // namespace heed
