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

}  // namespace heed::detail
