#pragma once

#include <filesystem>

#include "datasets/readers/labelled.hpp"
#include "models/prediction.hpp"
#include "nn/embedding.hpp"
#include "nn/losses.hpp"
#include "nn/zoo/attentive_encoder.hpp"

namespace heed {

struct HierarchicalClassifierConfig {
  std::vector<std::string> labels = {};
  int embedding_size = 64;
  int hidden_size = 32;  // in each direction, at both levels
  float dropout = 0.3F;
  float word_dropout = 0.1F;
};

// The hierarchical attention network (Yang et al., 2016). One AttentiveEncoder turns each part of a
// document into a vector, and another turns those into one. With a tokenizer of words, the parts
// are sentences. With one of characters they can be words.
class HierarchicalClassifier : public TextModel {
 public:
  HierarchicalClassifier(const HierarchicalClassifierConfig& config, Tokenizer tokenizer);
  static HierarchicalClassifier load(const std::filesystem::path& folder);
  void save(const std::filesystem::path& folder) const;
  const HierarchicalClassifierConfig& config() const { return config_; }

  // Its attention has a layer for the tokens of each part, and last one for the parts.
  Prediction predict(const std::vector<std::string>& parts) const;

  struct Encoded {
    std::vector<std::vector<int>> parts;
    int label = 0;
  };
  Encoded encode(const Document& example) const;
  Loss loss(const std::vector<Encoded>& batch) const;
  int count_right(const std::vector<Encoded>& batch) const;

 private:
  Attended read_tokens(const std::vector<std::vector<int>>& parts) const;
  Tensor part_vectors(const std::vector<std::vector<int>>& parts) const;
  Attended read(const std::vector<Encoded>& batch) const;

  HierarchicalClassifierConfig config_;
  Embedding embed_;
  AttentiveEncoder tokens_, parts_;
  Linear output_;
};

}  // namespace heed
