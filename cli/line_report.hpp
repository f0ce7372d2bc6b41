#pragma once

#include <cstdint>
#include <cstdio>
#include <string>

#include "autograd/error.hpp"

namespace heed::cli {

// Tells standard error of the lines that were skipped, and of those whose output was cut.
class LineReport {
 public:
  explicit LineReport(bool keep_going) : keep_going_(keep_going) {}

  // For a line that is too long or cannot be decoded. Without --keep-going it is a failure.
  void skip(const Error& cause) {
    if (!keep_going_) detail::fail("{} (--keep-going skips such lines)", cause.what());
    tell(fmt::format("skipped: {}", cause.what()));
    ++skipped_;
  }

  static std::string cut_message(std::int64_t line) {
    return fmt::format("line {}: the output was cut at the length limit; --max-length raises it",
                       line);
  }
  void cut(std::int64_t line) const { tell(cut_message(line)); }

  void finish() const {
    if (skipped_ > 0) {
      tell(fmt::format("skipped {} {}, with a blank line in place of each", skipped_,
                       skipped_ == 1 ? "line" : "lines"));
    }
  }

 private:
  static void tell(const std::string& text) { std::fprintf(stderr, "heed: %s\n", text.c_str()); }

  bool keep_going_;
  std::int64_t skipped_ = 0;
};

}  // namespace heed::cli
