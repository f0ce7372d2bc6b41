#pragma once

#include <string>
#include <vector>

#include "autograd/array.hpp"
#include "datasets/batching.hpp"
#include "nn/embedding.hpp"
#include "viz/attention_page.hpp"

// What the models that give one answer have in common. Each has
//
//   Encoded encode(const Example&)               text as ids, done once before training
//   Loss loss(const std::vector<Encoded>&)       for train(); see training/supervised.hpp
//   int count_right(const std::vector<Encoded>&)
//   Prediction predict(...)                      text in, text out
//   save(folder), load(folder)                   with the config and the vocabulary

namespace heed {

// The longest text that they take, in tokens.
inline constexpr int max_text_tokens = 4096;

struct Prediction {
  std::string answer = {};
  double probability = 0;
  AttentionExample attention = {};  // for to_html(); it has no layers if the model has no attention
};

// A model that owns its vocabulary of words or characters.
class TextModel : public Module {
 public:
  const Tokenizer& tokenizer() const { return tokenizer_; }

 protected:
  explicit TextModel(Tokenizer tokenizer);

  // With small random values, so that a rare word says little until it has been learned.
  Embedding small_embedding(int size) const;
  // These three read normalize_text(text), so line breaks are spaces.
  std::vector<Token> tokens_of(const std::string& text) const;
  std::vector<int> ids_of(const std::string& text) const;
  std::vector<std::string> words_of(const std::string& text) const;  // one for each id

 private:
  Tokenizer tokenizer_;
};

// Weights [heads, queries, keys], or those of one head, with their labels.
AttentionLayer attention_layer(const std::string& name, const std::vector<std::string>& queries,
                               const std::vector<std::string>& keys, const Tensor& weights);

namespace detail {

// The place of `label` among `labels`. One that is not there is -1, which no answer equals.
int label_index(const std::vector<std::string>& labels, const std::string& label);
// The likeliest label, from logits [1, labels].
Prediction predict_label(const Tensor& logits, const std::vector<std::string>& labels);

}  // namespace detail
}  // namespace heed
