#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "models/causal/causal_model.hpp"
#include "nn/embedding.hpp"
#include "nn/rms_norm.hpp"

namespace heed {

struct LlamaConfig {
  int vocab_size = 0;
  int size = 256;
  int layers = 4;
  int heads = 4;
  int key_value_heads = 0;    // a divisor of heads; 0 means heads
  int head_size = 0;          // even; 0 means size / heads
  int feed_forward_size = 0;  // 0 means 8/3 of size, rounded up to a multiple of 32
  int context = 256;
  float rope_base = 10000;
  float norm_epsilon = 1e-6F;
  bool tie_embeddings = true;   // the embeddings also score the output
  float dropout = 0;            // of the embeddings, and of what each block adds to them
  float attention_dropout = 0;  // of the attention weights

  // Mistral may have a window. So may Qwen2, which adds biases to its queries, keys and values, and
  // Qwen3, which normalises each head's queries and keys instead.
  enum class Variant { llama, mistral, qwen2, qwen3 };
  Variant variant = Variant::llama;
  bool attention_bias = false;  // on all four projections, in llama and qwen3
  int window = 0;               // a position sees this many, itself included; 0 means all
  int first_window_layer = 0;   // in qwen2 and qwen3, the layers before it see all
};

// Llama (Touvron et al., 2023). Its parameters have the names of Hugging Face's.
class Llama : public CausalModel {
 public:
  // With random weights from default_random(). A size that is out of range is an error, as are
  // weights that cannot fit in memory.
  explicit Llama(const LlamaConfig& config);
  ~Llama() override;
  Llama(Llama&&) noexcept;
  Llama& operator=(Llama&&) noexcept;

  Tensor features(const Ids& tokens, const Mask& real = {}, Cache* cache = nullptr) const override;
  const Linear& output() const override { return lm_head_; }
  int context() const override { return config_.context; }
  void save(const std::filesystem::path& folder) const override;

  const LlamaConfig& config() const { return config_; }  // with the sizes that 0 stood for

 private:
  struct Block;

  LlamaConfig config_;
  Embedding embed_tokens_;
  std::vector<Block> layers_;
  RMSNorm norm_;
  Linear lm_head_;
};

namespace detail {
// `config` with the sizes that 0 stands for, or an error if no model can be built from it.
LlamaConfig completed(LlamaConfig config);
std::int64_t parameter_count(const LlamaConfig& config);  // without building the model
std::string config_text(const Llama& model);              // as in config.json
}  // namespace detail

}  // namespace heed
