#pragma once

#include <memory>
#include <string>

#include "datasets/tokenizers/backend.hpp"

namespace heed::detail {

// The bytes of T5's spiece.model, which has its own special tokens and normalisation. It gets up to
// 100 sentinels, then unused ids up to `vocab`. `name` stands for the file in errors.
std::unique_ptr<TokenizerBackend> t5_subword_backend(const std::string& model,
                                                     const std::string& name, int vocab);

}  // namespace heed::detail
