#include "nn/io/input_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>
#include <utility>

#include "autograd/error.hpp"

namespace heed::detail {

InputFile::InputFile(const std::filesystem::path& path) {
  std::error_code error;
  size_ = std::filesystem::file_size(path, error);
  if (error) fail("{}", error.message());
  descriptor_ = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor_ < 0) fail("{}", std::generic_category().message(errno));
}

InputFile::~InputFile() {
  if (descriptor_ >= 0) close(descriptor_);
}

InputFile::InputFile(InputFile&& other) noexcept
    : descriptor_(std::exchange(other.descriptor_, -1)), size_(other.size_) {}

void InputFile::read(std::uint64_t offset, std::uint64_t bytes, void* into) const {
  constexpr std::uint64_t most_at_once = 1 << 30;  // macOS refuses 2 GiB
  for (std::uint64_t done = 0; done < bytes;) {
    const ssize_t count =
        pread(descriptor_, static_cast<char*>(into) + done, std::min(bytes - done, most_at_once),
              static_cast<off_t>(offset + done));
    if (count == 0) fail("the file is truncated");
    if (count < 0 && errno != EINTR) fail("{}", std::generic_category().message(errno));
    if (count > 0) done += count;
  }
}

}  // namespace heed::detail
