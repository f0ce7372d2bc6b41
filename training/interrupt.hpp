#pragma once

namespace heed::detail {

// While one lives, Ctrl-C (SIGINT) is noted rather than fatal. When the last one goes, the host's
// own handler is put back.
class InterruptWatch {
 public:
  InterruptWatch();
  ~InterruptWatch();
  InterruptWatch(const InterruptWatch&) = delete;
  InterruptWatch& operator=(const InterruptWatch&) = delete;

  bool interrupted() const;
};

}  // namespace heed::detail
