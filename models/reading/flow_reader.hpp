#pragma once

#include <filesystem>

#include "models/reading/span_reader.hpp"
#include "nn/embedding.hpp"
#include "nn/recurrent.hpp"
#include "nn/zoo/attention_flow.hpp"

namespace heed {

struct FlowReaderConfig {
  int embedding_size = 64;
  int hidden_size = 64;  // in each direction
  float dropout = 0.2F;
};

// The bidirectional attention flow model (Seo et al., 2016), from word embeddings alone.
class FlowReader : public SpanReader {
 public:
  FlowReader(const FlowReaderConfig& config, Tokenizer tokenizer);
  static FlowReader load(const std::filesystem::path& folder);
  void save(const std::filesystem::path& folder) const;
  const FlowReaderConfig& config() const { return config_; }

 private:
  SpanScores read(const Ids& passage, const Ids& question) const override;

  FlowReaderConfig config_;
  Embedding embed_;
  BiLSTM context_;
  AttentionFlow flow_;
  BiLSTM modelling_, end_modelling_;
  Linear start_, end_;
};

}  // namespace heed
