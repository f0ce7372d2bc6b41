#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "autograd/modes.hpp"
#include "autograd/ops.hpp"
#include "autograd/random.hpp"
#include "models/causal/generator.hpp"
#include "models/pretrained/llama.hpp"

namespace heed::testing {

// One token for each byte, after ChatML's three special tokens.
inline Tokenizer chat_bytes() {
  static const Tokenizer tokenizer =
      Tokenizer::train_byte_level({"a"}, 259, {"<|endoftext|>", "<|im_start|>", "<|im_end|>"});
  return tokenizer;
}

inline int token_of_bytes(const Tokenizer& tokenizer, const std::string& bytes) {
  for (int id = 0; id < tokenizer.size(); ++id) {
    if (tokenizer.bytes_of(id) == bytes) return id;
  }
  detail::fail("no token is {}", bytes);
}

// Its weights are large, so that what it writes depends on all that it has read.
inline std::unique_ptr<Llama> random_llama(int vocab, int context, int seed = 1) {
  const detail::Scoped<Random> seeded(default_random(), Random(seed));
  auto model = std::make_unique<Llama>(LlamaConfig{.vocab_size = vocab,
                                                   .size = 16,
                                                   .layers = 2,
                                                   .heads = 2,
                                                   .key_value_heads = 1,
                                                   .context = context,
                                                   .tie_embeddings = false});
  for (const Tensor& weight : model->parameters()) {
    if (weight.rank() == 2) weight.copy_from(randn(weight.shape()) * 0.5F);
  }
  return model;
}

// A Llama that follows each byte of `script` with the next, and the last with `after`. Any other
// token is followed by the script's first byte. The bytes must differ.
//
// Its layers add nothing. A token's embedding is one-hot, for its place in the script.
inline Generator reciter(const std::string& script, const std::string& after = "<|im_end|>",
                         int context = 256, const Tokenizer& tokenizer = chat_bytes()) {
  constexpr int size = 32;
  const int vocab = tokenizer.size();
  std::vector<float> embeddings(vocab * size), scores(vocab * size);
  for (int id = 0; id < vocab; ++id) {
    const std::string bytes = tokenizer.bytes_of(id);
    embeddings[id * size + (bytes.size() == 1 ? script.find(bytes) + 1 : 0)] = 1;
  }
  for (std::size_t i = 0; i <= script.size(); ++i) {
    scores[token_of_bytes(tokenizer, i < script.size() ? script.substr(i, 1) : after) * size + i] =
        10;
  }
  auto model = std::make_unique<Llama>(LlamaConfig{.vocab_size = vocab,
                                                   .size = size,
                                                   .layers = 1,
                                                   .heads = 2,
                                                   .context = context,
                                                   .tie_embeddings = false});
  for (const auto& [name, weight] : model->named_parameters()) {
    if (weight.rank() == 2) weight.copy_from(zeros(weight.shape()));
    if (name.ends_with("embed_tokens.weight")) weight.copy_from(Tensor({vocab, size}, embeddings));
    if (name == "lm_head.weight") weight.copy_from(Tensor({vocab, size}, scores));
  }
  if (const auto end = tokenizer.find("<|im_end|>")) model->token_ids.end = {*end};
  return {std::move(model), tokenizer, {.chat_template = "chatml"}};
}

// Passes each call on to a Llama, and notes how many tokens it was given.
class WatchedModel : public CausalModel {
 public:
  explicit WatchedModel(std::unique_ptr<Llama> model) : model_(std::move(model)) {}

  Tensor features(const Ids& tokens, const Mask& real, Cache* cache) const override {
    lengths.push_back(tokens.size(1));
    return model_->features(tokens, real, ignores_cache ? nullptr : cache);
  }
  const Linear& output() const override { return model_->output(); }
  int context() const override { return model_->context(); }

  bool ignores_cache = false;
  mutable std::vector<int> lengths;

 private:
  std::unique_ptr<Llama> model_;
};

}  // namespace heed::testing
