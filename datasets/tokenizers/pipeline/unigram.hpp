#pragma once

#include <memory>

#include "datasets/tokenizers/pipeline/section.hpp"
#include "datasets/tokenizers/pipeline/vocabulary.hpp"

namespace heed::detail::pipeline {

// The unigram language model (Kudo, 2018). Each token has a log-probability, and a word is cut into
// the tokens whose sum is greatest.
std::unique_ptr<WordModel> read_unigram(const Section& model);

}  // namespace heed::detail::pipeline
