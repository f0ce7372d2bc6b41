#pragma once

#include <filesystem>

#include "datasets/readers/labelled.hpp"
#include "datasets/readers/word_vectors.hpp"
#include "models/prediction.hpp"
#include "nn/embedding.hpp"
#include "nn/losses.hpp"
#include "nn/pooling.hpp"
#include "nn/recurrent.hpp"

namespace heed {

enum class Pooling { last, max, attention };

struct SequenceClassifierConfig {
  std::vector<std::string> labels = {};
  int embedding_size = 128;
  int hidden_size = 128;  // in each direction
  CellType cell = CellType::lstm;
  bool bidirectional = true;
  Pooling pooling = Pooling::max;
  float dropout = 0.5F;
  float word_dropout = 0.1F;
};

// Embeds the words, reads them with a recurrent network, pools its states, and scores each label.
class SequenceClassifier : public TextModel {
 public:
  SequenceClassifier(const SequenceClassifierConfig& config, Tokenizer tokenizer);
  static SequenceClassifier load(const std::filesystem::path& folder);
  void save(const std::filesystem::path& folder) const;
  const SequenceClassifierConfig& config() const { return config_; }

  // Starts the embedding from word vectors of its size, and returns how many tokens had one.
  // Frozen vectors stay comparable with those of words that training never sees.
  int use_vectors(const WordVectors& vectors, bool frozen);

  Prediction predict(const std::string& text) const;

  struct Encoded {
    std::vector<int> words;
    int label = 0;
  };
  Encoded encode(const LabelledText& example) const;
  Loss loss(const std::vector<Encoded>& batch) const;
  int count_right(const std::vector<Encoded>& batch) const;

 private:
  Attended read(const std::vector<Encoded>& batch) const;

  SequenceClassifierConfig config_;
  Embedding embed_;
  Recurrent recurrent_;
  std::optional<AttentionPooling> attention_;
  Linear output_;
};

}  // namespace heed
