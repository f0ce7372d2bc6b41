#pragma once

#include <memory>
#include <string>

#include "datasets/tokenizers/backend.hpp"
#include "datasets/tokenizers/pipeline/parsed_file.hpp"

namespace heed::detail::pipeline {

// T5's tokenizer.json, as a translator needs it: like its spiece.model, it has T5's pad, end and
// unknown tokens, decodes to one line, and has unused ids up to `vocab`.
std::unique_ptr<TokenizerBackend> read_t5_pipeline(const ParsedFile& parsed,
                                                   const std::string& name, int vocab);

}  // namespace heed::detail::pipeline
