#pragma once

#include <filesystem>

#include "datasets/readers/labelled.hpp"
#include "models/prediction.hpp"
#include "nn/embedding.hpp"
#include "nn/losses.hpp"
#include "nn/zoo/hard_attention.hpp"

namespace heed {

struct KeywordClassifierConfig {
  std::vector<std::string> labels = {};
  int embedding_size = 32;
  bool hard = true;
  bool baseline = true;  // for REINFORCE
};

// Classifies a text by looking for its most telling word. Nothing carries one word's meaning to
// another's position, so all depends on attention: soft, which reads a mean, or hard, which reads
// one word and learns by REINFORCE.
class KeywordClassifier : public TextModel {
 public:
  KeywordClassifier(const KeywordClassifierConfig& config, Tokenizer tokenizer);
  static KeywordClassifier load(const std::filesystem::path& folder);
  void save(const std::filesystem::path& folder) const;
  const KeywordClassifierConfig& config() const { return config_; }

  Prediction predict(const std::string& text) const;

  struct Encoded {
    std::vector<int> words;
    int label = 0;
  };
  Encoded encode(const LabelledText& example) const;
  Loss loss(const std::vector<Encoded>& batch) const;
  int count_right(const std::vector<Encoded>& batch) const;

 private:
  struct Reading {
    Tensor logits;           // [B, labels]
    Tensor weights;          // [B, T]; for hard attention, the chance of each word
    Tensor log_probability;  // [B], of hard attention's choice
  };
  Reading read(const std::vector<Encoded>& batch) const;

  KeywordClassifierConfig config_;
  Embedding keys_, values_;
  Linear score_, output_;
};

}  // namespace heed
