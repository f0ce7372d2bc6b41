#pragma once

#include <filesystem>

#include "models/language/language_model.hpp"
#include "nn/embedding.hpp"
#include "nn/recurrent.hpp"
#include "nn/zoo/windowed_attention.hpp"

namespace heed {

struct RecurrentLanguageModelConfig {
  int context = 32;  // the tokens that it reads at once
  int embedding_size = 128;
  int hidden_size = 192;  // the LSTM's, which the roles divide among them
  int window = 5;         // 0 is no attention
  StateRoles roles = StateRoles::key_value_predict;
  float dropout = 0.3F;
};

// An LSTM language model, alone or attending to its last few states (Daniluk et al., 2017).
class RecurrentLanguageModel : public LanguageModel {
 public:
  RecurrentLanguageModel(const RecurrentLanguageModelConfig& config, Tokenizer tokenizer);
  static RecurrentLanguageModel load(const std::filesystem::path& folder);
  void save(const std::filesystem::path& folder) const;
  const RecurrentLanguageModelConfig& config() const { return config_; }

  int context() const override { return config_.context; }

 private:
  Tensor features(const Ids& tokens) const override;
  Tensor features_from_state(const Ids& tokens, DecoderState& state) const override;
  const Linear& output() const override { return output_; }

  RecurrentLanguageModelConfig config_;
  Embedding embed_;
  LSTM lstm_;
  std::optional<WindowedAttention> attention_;
  Linear project_, output_;
};

}  // namespace heed
