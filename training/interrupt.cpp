#include "training/interrupt.hpp"

#include <atomic>
#include <csignal>
#include <mutex>

namespace heed::detail {
namespace {

std::atomic<bool> interrupt_seen = false;
std::mutex watch_mutex;  // guards the two below
int watch_count = 0;
struct sigaction host_action;

void note_interrupt(int /*signal*/) { interrupt_seen = true; }

}  // namespace

InterruptWatch::InterruptWatch() {
  const std::lock_guard lock(watch_mutex);
  if (watch_count++ > 0) return;
  interrupt_seen = false;
  struct sigaction action = {};
  action.sa_handler = note_interrupt;
  action.sa_flags = SA_RESTART;
  sigemptyset(&action.sa_mask);
  sigaction(SIGINT, &action, &host_action);
}

InterruptWatch::~InterruptWatch() {
  const std::lock_guard lock(watch_mutex);
  if (--watch_count == 0) sigaction(SIGINT, &host_action, nullptr);
}

bool InterruptWatch::interrupted() const { return interrupt_seen; }

}  // namespace heed::detail
