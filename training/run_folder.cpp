#include "training/run_folder.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>

#include "autograd/error.hpp"
#include "models/model_folder.hpp"

namespace heed::detail {

bool is_present(const std::filesystem::path& path) {
  std::error_code error;
  const bool present = std::filesystem::exists(path, error);
  if (error) fail("cannot read {}: {}", path.string(), error.message());
  return present;
}

void check_room(const std::filesystem::path& folder, double bytes) {
  std::error_code error;
  const std::filesystem::space_info disk = std::filesystem::space(folder, error);
  if (error || disk.capacity == 0) return;  // not every file system says
  auto room = static_cast<double>(disk.available);
  for (const auto& entry : std::filesystem::directory_iterator(folder, error)) {
    const std::string name = entry.path().filename().string();
    if (name.starts_with(checkpoint_file) || name.starts_with(weights_file)) {
      const std::uintmax_t size = entry.file_size(error);
      if (!error) room += static_cast<double>(size);
    }
  }
  if (room < bytes) {
    fail("not enough space in {}: the run needs {:.1f} MB, and the disk has {:.1f} MB for it",
         folder.string(), bytes / 1e6, room / 1e6);
  }
}

// Some network file systems have no locks. A run there goes ahead without one.
FolderLock::FolderLock(const std::filesystem::path& folder)
    : handle_(::open(folder.c_str(), O_RDONLY | O_CLOEXEC)) {
  if (handle_ >= 0 && ::flock(handle_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    ::close(handle_);
    fail("another run is still training in {}", folder.string());
  }
}

FolderLock::~FolderLock() {
  if (handle_ >= 0) ::close(handle_);
}

}  // namespace heed::detail
