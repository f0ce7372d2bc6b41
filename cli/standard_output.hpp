#pragma once

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <string_view>

#include "autograd/error.hpp"

namespace heed::cli {

// Writes and flushes, so that a full disk is an error rather than a short file.
inline void write_output(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    detail::fail("cannot write to standard output: {}", std::strerror(errno));
  }
}

}  // namespace heed::cli
