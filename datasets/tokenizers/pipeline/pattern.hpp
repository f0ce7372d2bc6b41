#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "datasets/tokenizers/pipeline/section.hpp"

namespace heed::detail::pipeline {

// A regular expression, written for Oniguruma as those in tokenizer.json are, and run by PCRE2.
// Syntax that the two read differently is translated or refused.
class Pattern {
 public:
  explicit Pattern(const std::string& expression);
  static Pattern literal(std::string_view text);
  // A step's "pattern": {"Regex": ...} or {"String": ...}.
  static Pattern of_step(const Section& step);

  // Cuts valid UTF-8 into matches and the gaps between them, and visits each in order. The work is
  // bounded by a multiple of the text's length, and a pattern that needs more is an error.
  using Visit = std::function<void(std::string_view part, bool is_match)>;
  void for_each_part(std::string_view text, const Visit& visit) const;

 private:
  struct Compiled;
  std::shared_ptr<const Compiled> compiled_;
};

}  // namespace heed::detail::pipeline
