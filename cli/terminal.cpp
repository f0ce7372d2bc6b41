#include "cli/terminal.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <utility>

#include "cli/standard_output.hpp"

namespace heed::cli {
namespace {

std::atomic<bool> ctrl_c_seen = false;

}  // namespace

void write_model_text(std::string_view text) {
  static const bool is_terminal = isatty(STDOUT_FILENO) == 1;
  if (!is_terminal) return write_output(text);
  // The CR of a Windows line end is dropped. Its line feed may come only with the next piece.
  static bool holds_cr = false;
  std::string shown;
  while (!text.empty()) {
    if (std::exchange(holds_cr, false) && text[0] != '\n') shown += detail::printable("\r");
    const std::size_t end = std::min(text.find_first_of("\n\t\r"), text.size());
    shown += detail::printable(text.substr(0, end));
    if (end == text.size()) break;
    holds_cr = text[end] == '\r';
    if (!holds_cr) shown += text[end];
    text.remove_prefix(end + 1);
  }
  write_output(shown);
}

void write_note(const std::string& text) {
  std::fprintf(stderr, "heed: %s\n", detail::printable(text).c_str());
}

std::string drawn_for(int descriptor, const AttentionMap& map) {
  TerminalOptions terminal{.colour = isatty(descriptor) == 1};
  if (winsize size{}; ioctl(descriptor, TIOCGWINSZ, &size) == 0 && size.ws_col > 0) {
    terminal.width = size.ws_col;
  }
  return to_terminal(map, terminal);
}

// With SA_RESTART, a write that Ctrl-C interrupts goes on rather than failing.
CtrlC::CtrlC() {
  ctrl_c_seen = false;
  struct sigaction action = {};
  action.sa_handler = [](int /*number*/) { ctrl_c_seen = true; };
  action.sa_flags = SA_RESTART;
  sigemptyset(&action.sa_mask);
  sigaction(SIGINT, &action, &earlier_);
}

CtrlC::~CtrlC() { sigaction(SIGINT, &earlier_, nullptr); }

bool CtrlC::pressed() { return ctrl_c_seen; }

}  // namespace heed::cli
