#pragma once

#include <filesystem>

#include "models/reading/span_reader.hpp"
#include "nn/embedding.hpp"
#include "nn/recurrent.hpp"

namespace heed {

struct CoattentionReaderConfig {
  int embedding_size = 64;
  int hidden_size = 64;
  float dropout = 0.2F;
};

// The encoder of the dynamic coattention network (Xiong et al., 2016), with a linear layer in place
// of its iterating decoder.
class CoattentionReader : public SpanReader {
 public:
  CoattentionReader(const CoattentionReaderConfig& config, Tokenizer tokenizer);
  static CoattentionReader load(const std::filesystem::path& folder);
  void save(const std::filesystem::path& folder) const;
  const CoattentionReaderConfig& config() const { return config_; }

 private:
  SpanScores read(const Ids& passage, const Ids& question) const override;

  CoattentionReaderConfig config_;
  Embedding embed_;
  LSTM encoder_;
  Linear project_;
  BiLSTM fusion_;
  Linear ends_;
};

}  // namespace heed
