#pragma once

#include <memory>

#include "datasets/tokenizers/pipeline/parsed_file.hpp"
#include "datasets/tokenizers/pipeline/section.hpp"
#include "datasets/tokenizers/pipeline/vocabulary.hpp"

namespace heed::detail::pipeline {

// Byte-pair encoding (Sennrich et al., 2016). A word starts as its characters. Of all neighbouring
// pairs, the one that is earliest in the list of merges is joined, until none is in the list.
std::unique_ptr<WordModel> read_bpe(const Section& model, const ParsedFile& file);

}  // namespace heed::detail::pipeline
