#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "datasets/tokenizers/pipeline/section.hpp"

namespace heed::detail::pipeline {

// The file's "normalizer": steps that rewrite a text before it is cut into words.
class Normalizer {
 public:
  explicit Normalizer(const Section& file);

  std::string operator()(std::string_view text) const;
  // Whether a step may delete a text's first characters.
  bool may_trim_start() const { return may_trim_start_; }

 private:
  // A step may stop early once its output is longer than `limit`.
  using Step = std::function<std::string(std::string_view text, std::size_t limit)>;
  Step read_step(const Section& step);

  std::vector<Step> steps_;
  bool may_trim_start_ = false;
};

}  // namespace heed::detail::pipeline
