#pragma once

#include <filesystem>

#include "datasets/readers/labelled.hpp"
#include "models/prediction.hpp"
#include "nn/embedding.hpp"
#include "nn/losses.hpp"
#include "nn/recurrent.hpp"
#include "nn/zoo/word_by_word_attention.hpp"

namespace heed {

enum class PairAttention {
  none,          // conditional encoding alone
  word_by_word,  // the hypothesis attends to the premise
  two_way,       // and the premise to the hypothesis, with the same weights
};

struct EntailmentClassifierConfig {
  std::vector<std::string> labels = {};
  int embedding_size = 50;
  int hidden_size = 50;
  PairAttention attention = PairAttention::two_way;
  float dropout = 0.3F;
  // Unlike the paper: one LSTM reads both sentences, and their states are compared by product and
  // difference. A few thousand pairs are too few for a network to find out what "the same" means.
  bool matching = true;
};

// Does a premise imply a hypothesis? (Rocktäschel et al., 2015.) One LSTM reads the premise. A
// second starts from its cell state and reads the hypothesis, attending to the premise at every
// word.
class EntailmentClassifier : public TextModel {
 public:
  EntailmentClassifier(const EntailmentClassifierConfig& config, Tokenizer tokenizer);
  static EntailmentClassifier load(const std::filesystem::path& folder);
  void save(const std::filesystem::path& folder) const;
  const EntailmentClassifierConfig& config() const { return config_; }

  Prediction predict(const std::string& premise, const std::string& hypothesis) const;

  struct Encoded {
    std::vector<int> premise, hypothesis;
    int label = 0;
  };
  Encoded encode(const SentencePair& example) const;
  Loss loss(const std::vector<Encoded>& batch) const;
  int count_right(const std::vector<Encoded>& batch) const;

 private:
  struct Judgement {
    Tensor logits;             // [B, labels]
    Tensor forward, backward;  // the weights of each direction
  };
  Attended compare(const Ids& first, const Ids& second) const;
  Judgement judge(const std::vector<Encoded>& batch) const;

  EntailmentClassifierConfig config_;
  Embedding embed_;
  LSTM first_;
  std::optional<LSTM> second_;
  std::optional<WordByWordAttention> attention_;
  Linear combine_, output_;
};

}  // namespace heed
