#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <vector>

#include "autograd/array.hpp"
#include "nn/linear.hpp"
#include "nn/losses.hpp"

namespace heed {

class Cache;

// A decoder-only language model: each position's features predict the next token, and depend only
// on the tokens up to that position. A model of your own overrides the first three functions.
//
// No id means padding. `real` [B, T] is false where a row is padded, on either side, and Mask{}
// means that nothing is. With a cache, `tokens` continue what the cache holds, and are added to it.
class CausalModel : public Module {
 public:
  // tokens [B, T] -> [B, T, size]
  virtual Tensor features(const Ids& tokens, const Mask& real = {},
                          Cache* cache = nullptr) const = 0;
  virtual const Linear& output() const = 0;  // from features to logits
  // The most positions that it reads, counting the cache's and any padding. More is an error.
  virtual int context() const = 0;

  // tokens [B, T] -> [B, T, vocab]
  Tensor logits(const Ids& tokens, const Mask& real = {}, Cache* cache = nullptr) const;

  // The cross-entropy of each token, given those before it. The first real token of a row has none,
  // and neither has one where `learned` [B, T] is false. The last token is only a target, so T may
  // be context() + 1.
  Loss loss(const Ids& tokens, const Mask& learned = {}, const Mask& real = {}) const;

  // Writes config.json and model.safetensors, as `transformers` loads them. It replaces an earlier
  // model, and refuses to replace any other file. Unless a model overrides it, it is an error.
  virtual void save(const std::filesystem::path& folder) const;

  // The bos_token_id, eos_token_id and pad_token_id of config.json. The model computes nothing with
  // them; they are for whoever generates with it.
  struct TokenIds {
    std::optional<int> start = {};
    std::vector<int> end = {};
    std::optional<int> pad = {};
  };
  TokenIds token_ids;

 protected:
  // Refuses tokens that are not [B, T], a mask of another shape, and input beyond the context.
  void check_input(const Ids& tokens, const Mask& real, const Cache* cache) const;
};

// From a folder in Hugging Face's layout: config.json, and model.safetensors or its shards.
std::unique_ptr<CausalModel> load_causal_model(const std::filesystem::path& folder);

namespace detail {
// Whether config.json names a family of causal models. It is false for a folder that cannot be
// read, which the loader then explains.
bool holds_causal_model(const std::filesystem::path& folder);
}  // namespace detail

}  // namespace heed
