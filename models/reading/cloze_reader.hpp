#pragma once

#include <filesystem>

#include "datasets/readers/questions.hpp"
#include "models/prediction.hpp"
#include "nn/embedding.hpp"
#include "nn/losses.hpp"
#include "nn/recurrent.hpp"
#include "nn/zoo/attention_over_attention.hpp"

namespace heed {

struct ClozeReaderConfig {
  int embedding_size = 64;
  int hidden_size = 64;  // in each direction
  float dropout = 0.2F;
};

// The attention-over-attention reader (Cui et al., 2016). It fills a blank in a sentence with one
// word of a passage. It has no output layer: the attention is the answer.
class ClozeReader : public TextModel {
 public:
  ClozeReader(const ClozeReaderConfig& config, Tokenizer tokenizer);
  static ClozeReader load(const std::filesystem::path& folder);
  void save(const std::filesystem::path& folder) const;
  const ClozeReaderConfig& config() const { return config_; }

  Prediction predict(const std::string& passage, const std::string& question) const;

  struct Encoded {
    std::vector<int> passage, question;
    // For each word of the passage, 1 + where it first occurs. This tells unknown words apart.
    std::vector<int> firsts;
    int answer = 0;  // where the answer first occurs
  };
  Encoded encode(const PassageQuestion& example) const;
  Loss loss(const std::vector<Encoded>& batch) const;
  int count_right(const std::vector<Encoded>& batch) const;

 private:
  AttentionOverAttention read(const std::vector<Encoded>& batch) const;
  static Tensor word_probabilities(const AttentionOverAttention& found,
                                   const std::vector<Encoded>& batch);

  ClozeReaderConfig config_;
  Embedding embed_;
  GRU passage_, question_;
};

}  // namespace heed
