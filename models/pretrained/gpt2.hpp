#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "models/causal/causal_model.hpp"
#include "nn/embedding.hpp"
#include "nn/layer_norm.hpp"

namespace heed {

struct Gpt2Config {
  int vocab_size = 0;
  int size = 256;
  int layers = 4;
  int heads = 4;              // a divisor of size
  int feed_forward_size = 0;  // 0 means 4 * size
  int context = 256;          // each position has a learned embedding
  float norm_epsilon = 1e-5F;
  bool tie_embeddings = true;   // the embeddings also score the output
  float dropout = 0;            // of what each block adds to the embeddings
  float attention_dropout = 0;  // of the attention weights
  float embedding_dropout = 0;
};

// GPT-2 (Radford et al., 2019). Its parameters have the names of Hugging Face's, but every matrix
// is [outputs, inputs], as in Linear. Loading and saving transpose those of the blocks.
class Gpt2 : public CausalModel {
 public:
  // With random weights from default_random(). A size that is out of range is an error, as are
  // weights that cannot fit in memory.
  explicit Gpt2(const Gpt2Config& config);
  ~Gpt2() override;
  Gpt2(Gpt2&&) noexcept;
  Gpt2& operator=(Gpt2&&) noexcept;

  Tensor features(const Ids& tokens, const Mask& real = {}, Cache* cache = nullptr) const override;
  const Linear& output() const override { return lm_head_; }
  int context() const override { return config_.context; }
  void save(const std::filesystem::path& folder) const override;

  const Gpt2Config& config() const { return config_; }  // with the size that 0 stood for

 private:
  struct Block;

  Gpt2Config config_;
  Embedding wte_, wpe_;  // of tokens, and of positions
  std::vector<Block> blocks_;
  LayerNorm ln_f_;
  Linear lm_head_;
};

namespace detail {
// `config` with the size that 0 stands for, or an error if no model can be built from it.
Gpt2Config completed(Gpt2Config config);
std::int64_t parameter_count(const Gpt2Config& config);  // without building the model
std::string config_text(const Gpt2& model);              // as in config.json
}  // namespace detail

}  // namespace heed
