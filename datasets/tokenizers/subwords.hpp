#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "datasets/tokenizers/backend.hpp"

// Tokenizers that the SentencePiece library runs. `model` is a model file's bytes, and `name`
// stands for that file in errors.

namespace heed::detail {

// Learns a byte-pair encoding (Sennrich et al., 2016) from normalised text, and returns a model. It
// calls `tick`, if there is one, each second.
std::string train_subwords(const std::vector<std::string>& texts, int vocab_size,
                           const std::function<void()>& tick);

std::unique_ptr<TokenizerBackend> subword_backend(const std::string& model,
                                                  const std::string& name);

// T5's model, which has its own special tokens and normalisation. It gets up to 100 sentinels, then
// unused ids up to `vocab`.
std::unique_ptr<TokenizerBackend> t5_subword_backend(const std::string& model,
                                                     const std::string& name, int vocab);

}  // namespace heed::detail
