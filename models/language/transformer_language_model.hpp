#pragma once

#include <filesystem>

#include "models/language/language_model.hpp"
#include "nn/embedding.hpp"
#include "nn/transformer_layers.hpp"

namespace heed {

struct TransformerLanguageModelConfig {
  int context = 64;  // the tokens that it reads at once
  int size = 128;
  int layers = 4;
  int heads = 4;
  float dropout = 0;
};

// A decoder-only Transformer, in the form of GPT-2 (Radford et al., 2019): learned positions,
// causal self-attention, LayerNorm before each block, GELU, and one matrix for embedding and
// output.
class TransformerLanguageModel : public LanguageModel {
 public:
  TransformerLanguageModel(const TransformerLanguageModelConfig& config, Tokenizer tokenizer);
  static TransformerLanguageModel load(const std::filesystem::path& folder);
  void save(const std::filesystem::path& folder) const;
  const TransformerLanguageModelConfig& config() const { return config_; }

  int context() const override { return config_.context; }

 private:
  Tensor features(const Ids& tokens) const override;
  Tensor features_from_state(const Ids& tokens, DecoderState& state) const override;
  Tensor read(const Ids& tokens, int first, DecoderState& state) const;
  const Linear& output() const override { return output_; }

  TransformerLanguageModelConfig config_;
  Embedding embed_;
  Tensor positions_;  // [context, size]
  std::vector<TransformerEncoderLayer> layers_;
  LayerNorm norm_;
  Linear output_;
};

}  // namespace heed
