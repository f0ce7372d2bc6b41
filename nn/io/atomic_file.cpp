#include "nn/io/atomic_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <system_error>

#include "autograd/error.hpp"

namespace heed::detail {
namespace {

// Returns 0, or the errno of the first call that failed.
int write_and_sync(int file, const std::vector<std::string_view>& pieces) {
  for (std::string_view piece : pieces) {
    while (!piece.empty()) {
      const ssize_t written = ::write(file, piece.data(), piece.size());
      if (written < 0 && errno != EINTR) return errno;
      if (written > 0) piece.remove_prefix(written);
    }
  }
  return ::fsync(file) == 0 ? 0 : errno;
}

// Makes a rename survive a power cut. Not every file system can, and the file is whole either way.
void sync_folder(const std::filesystem::path& folder) {
  const int handle = ::open(folder.empty() ? "." : folder.c_str(), O_RDONLY | O_CLOEXEC);
  if (handle < 0) return;
  ::fsync(handle);
  ::close(handle);
}

}  // namespace

void write_atomically(const std::filesystem::path& path, std::string_view bytes) {
  write_atomically(path, std::vector<std::string_view>{bytes});
}

void write_atomically(const std::filesystem::path& path,
                      const std::vector<std::string_view>& pieces) {
  // The name is fixed, so that the next save replaces what a killed one left behind. That is
  // removed, not overwritten: if it were a link, writing to it would change some other file.
  const std::string partial = path.string() + ".partial";
  ::unlink(partial.c_str());
  const int file = ::open(partial.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  int error = file < 0 ? errno : write_and_sync(file, pieces);
  if (file >= 0 && ::close(file) != 0 && error == 0) error = errno;
  if (error == 0 && std::rename(partial.c_str(), path.c_str()) != 0) error = errno;
  if (error != 0) {
    if (file >= 0) ::unlink(partial.c_str());
    fail("cannot write {}: {}", path.string(), std::generic_category().message(error));
  }
  sync_folder(path.parent_path());
}

void create_folder(const std::filesystem::path& folder) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) fail("cannot create {}: {}", folder.string(), error.message());
}

}  // namespace heed::detail
