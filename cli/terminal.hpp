#pragma once

#include <csignal>
#include <string>
#include <string_view>

#include "viz/attention_map.hpp"

namespace heed::cli {

// Writes a model's text to standard output. On a terminal, control characters other than line
// breaks and tabs are shown as escapes, so the text cannot send it commands.
void write_model_text(std::string_view text);

// One line on standard error.
void write_note(const std::string& text);

// A map drawn to fit the terminal that `descriptor` writes to, if it writes to one.
std::string drawn_for(int descriptor, const AttentionMap& map);

// While it lives, Ctrl-C is noted rather than fatal. Only one may live at a time.
class CtrlC {
 public:
  CtrlC();
  ~CtrlC();
  CtrlC(const CtrlC&) = delete;
  CtrlC& operator=(const CtrlC&) = delete;

  static bool pressed();

 private:
  struct sigaction earlier_ = {};
};

}  // namespace heed::cli
