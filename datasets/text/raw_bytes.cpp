#include "datasets/text/raw_bytes.hpp"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "autograd/error.hpp"

namespace heed::detail {
namespace {

[[noreturn]] void fail_to_read_stream(const std::string& name) {
  fail("cannot read {}: {}", name, std::generic_category().message(errno));
}

}  // namespace

RawBytes::RawBytes(const std::filesystem::path& path)
    : owned_(path != "-"),
      name_(owned_ ? path.string() : "standard input"),
      descriptor_(owned_ ? ::open(path.c_str(), O_RDONLY | O_CLOEXEC) : STDIN_FILENO) {
  if (descriptor_ < 0) fail_to_read_stream(name_);
}

RawBytes::~RawBytes() {
  if (owned_) ::close(descriptor_);
}

bool RawBytes::fill() {
  if (ended_) return false;
  std::string chunk(1 << 14, '\0');
  ssize_t count = 0;
  while ((count = ::read(descriptor_, chunk.data(), chunk.size())) < 0) {
    if (errno != EINTR) fail_to_read_stream(name_);
  }
  pending.append(chunk, 0, count);
  ended_ = count == 0;
  return !ended_;
}

bool RawBytes::would_wait() const {
  pollfd request{.fd = descriptor_, .events = POLLIN, .revents = 0};
  return !ended_ && ::poll(&request, 1, 0) <= 0;
}

}  // namespace heed::detail
