#pragma once

#include <vector>

#include "datasets/tokenizers/pipeline/section.hpp"

namespace heed::detail::pipeline {

// The ids that the file's "post_processor" puts around a single text.
struct Surroundings {
  std::vector<int> leading, trailing;
};

Surroundings read_post_processor(const Section& file, int vocab_size);

}  // namespace heed::detail::pipeline
