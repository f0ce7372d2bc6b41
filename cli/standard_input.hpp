#pragma once

#include <cstddef>
#include <string>
#include <utility>

#include "autograd/error.hpp"
#include "datasets/text/raw_bytes.hpp"
#include "datasets/tokenizers/pipeline/characters.hpp"

namespace heed::cli {

// All of standard input, exactly as it is given. It must be UTF-8.
inline std::string whole_standard_input(std::size_t most_bytes) {
  detail::RawBytes input("-");
  while (input.fill()) {
    if (input.pending.size() > most_bytes) {
      detail::fail("standard input is larger than the limit of {} bytes", most_bytes);
    }
  }
  detail::pipeline::require_utf8(input.pending, "standard input");
  return std::move(input.pending);
}

}  // namespace heed::cli
