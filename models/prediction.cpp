#include "models/prediction.hpp"

#include "autograd/ops.hpp"
#include "datasets/text/text_file.hpp"
#include "nn/init.hpp"

namespace heed {

TextModel::TextModel(Tokenizer tokenizer) : tokenizer_(std::move(tokenizer)) {
  if (tokenizer_.kind() == TokenKind::bpe) {
    detail::fail("this model needs a tokenizer of words or characters");
  }
}

Embedding TextModel::small_embedding(int size) const {
  return {tokenizer_.size(), size, {normal_init({tokenizer_.size(), size}, 0.1F)}};
}

std::vector<Token> TextModel::tokens_of(const std::string& text) const {
  std::vector<Token> tokens = tokenizer_.split(normalize_text(text));
  if (tokens.size() > max_text_tokens) {
    detail::fail("a text has {} tokens, and the limit is {}", tokens.size(), max_text_tokens);
  }
  return tokens;
}

std::vector<int> TextModel::ids_of(const std::string& text) const {
  return each(tokens_of(text), &Token::id);
}

std::vector<std::string> TextModel::words_of(const std::string& text) const {
  return each(tokens_of(text), &Token::text);
}

AttentionLayer attention_layer(const std::string& name, const std::vector<std::string>& queries,
                               const std::vector<std::string>& keys, const Tensor& weights) {
  AttentionLayer layer{name};
  if (queries.empty() || keys.empty()) return {name, {{queries, keys, {}, name}}};
  const int heads = weights.rank() == 3 ? weights.size(0) : 1;
  for (const Tensor& head : unbind(reshape(weights.detach(), {heads, -1}), 0)) {
    const std::string title =
        heads == 1 ? name : fmt::format("{}, head {}", name, layer.heads.size());
    detail::check_attention_map(
        layer.heads.emplace_back(AttentionMap{queries, keys, head.to_vector(), title}));
  }
  return layer;
}

int detail::label_index(const std::vector<std::string>& labels, const std::string& label) {
  const auto found = std::ranges::find(labels, label);
  return found == labels.end() ? -1 : static_cast<int>(found - labels.begin());
}

Prediction detail::predict_label(const Tensor& logits, const std::vector<std::string>& labels) {
  return {labels[argmax(logits)[0]], max(softmax(logits)).item()};
}

}  // namespace heed
