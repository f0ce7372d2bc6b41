#include "training/run_folder.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <fstream>
#include <system_error>

#include "autograd/error.hpp"
#include "datasets/option_name.hpp"
#include "models/io/model_folder.hpp"

namespace heed::detail {
namespace {

std::filesystem::path partial_of(std::filesystem::path path) { return path += ".partial"; }

// Of the name itself, not of what it links to. A name that cannot be examined counts as absent,
// since it cannot be written either.
std::filesystem::file_type type_of_name(const std::filesystem::path& path) {
  std::error_code error;
  const std::filesystem::file_type type = std::filesystem::symlink_status(path, error).type();
  return error ? std::filesystem::file_type::not_found : type;
}

bool is_free_name(const std::filesystem::path& path) {
  return type_of_name(path) == std::filesystem::file_type::not_found;
}

bool is_plain_file(const std::filesystem::path& path) {
  return type_of_name(path) == std::filesystem::file_type::regular;
}

std::string start_of_file(const std::filesystem::path& path, std::size_t most) {
  std::string bytes(most, '\0');
  std::ifstream file(path, std::ios::binary);
  file.read(bytes.data(), static_cast<std::streamsize>(most));
  if (!file.is_open()) fail("cannot read {}", path.string());
  bytes.resize(file.gcount());
  return bytes;
}

[[noreturn]] void refuse_to_replace(const std::filesystem::path& path) {
  fail("{} already exists, and the run would replace it; choose another folder", path.string());
}

// An earlier run's log or report, whose checkpoint was deleted so as to start again, may be
// replaced. `mark` is a text near the start of every such file.
void check_free_or_marked(const std::filesystem::path& path, std::string_view mark) {
  constexpr std::size_t near_start = 512;
  if (is_plain_file(path) && start_of_file(path, near_start).find(mark) != std::string::npos) {
    return check_nothing_lost(partial_of(path));
  }
  check_nothing_lost(path);
}

}  // namespace

bool is_present(const std::filesystem::path& path) {
  std::error_code error;
  const bool present = std::filesystem::exists(path, error);
  if (error) fail("cannot read {}: {}", path.string(), error.message());
  return present;
}

void check_run_folder(const std::filesystem::path& folder, bool resume) {
  const std::filesystem::path checkpoint = folder / checkpoint_file;
  if (is_present(checkpoint)) {
    if (resume) return;
    fail("{} already holds a run; continue it with {}, or choose another folder", folder.string(),
         option(".resume = true"));
  }
  if (!is_free_name(checkpoint)) refuse_to_replace(checkpoint);  // a link to nowhere
  // A kill during the first save leaves part of a checkpoint: 8 bytes of length, then JSON.
  if (const std::filesystem::path partial = partial_of(checkpoint); !is_free_name(partial)) {
    if (!is_plain_file(partial)) refuse_to_replace(partial);
    const std::string start = start_of_file(partial, 9);
    if (start.size() == 9 && !start.ends_with(std::string_view("\0\0{", 3))) {
      refuse_to_replace(partial);
    }
  }
  check_free_or_marked(folder / log_file, R"(,"planned_steps":)");
  check_free_or_marked(folder / report_file, "<title>Training report</title>");
}

void check_nothing_lost(const std::filesystem::path& path, std::string_view bytes) {
  for (const std::filesystem::path& name : {path, partial_of(path)}) {
    if (is_free_name(name)) continue;
    if (!is_plain_file(name)) refuse_to_replace(name);
    const std::string found = start_of_file(name, bytes.size() + 1);
    // A kill may have cut the temporary file short.
    const bool same = name == path ? found == bytes : bytes.starts_with(found);
    if (!found.empty() && !same) refuse_to_replace(name);
  }
}

void check_name_is_free(const std::filesystem::path& path) {
  if (!is_free_name(path)) refuse_to_replace(path);
  check_nothing_lost(path);
}

void create_writable_folder(const std::filesystem::path& folder) {
  create_folder(folder);
  if (::faccessat(AT_FDCWD, folder.c_str(), W_OK | X_OK, AT_EACCESS) != 0) {
    fail("cannot write in {}: {}", folder.string(), std::generic_category().message(errno));
  }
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
