#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "nn/io/atomic_file.hpp"

namespace heed::detail {

inline constexpr const char* checkpoint_file = "checkpoint.safetensors";
inline constexpr const char* log_file = "log.jsonl";
inline constexpr const char* report_file = "report.html";
inline constexpr const char* held_out_file = "valid.tsv";
inline constexpr const char* subwords_file = "tokenizer.model";

// Whether `path` exists. Not being allowed to look is an error.
bool is_present(const std::filesystem::path& path);

// An error if the run that is about to start would replace a file that it did not write.
void check_run_folder(const std::filesystem::path& folder, bool resume);

// An error unless writing `bytes` to `path` would lose nothing: there is no such name, or it is a
// plain file that is empty or has those bytes. The same goes for the write's temporary file.
void check_nothing_lost(const std::filesystem::path& path, std::string_view bytes = {});

// The same, but an empty file is an error too.
void check_name_is_free(const std::filesystem::path& path);

// A folder that cannot be written is an error now, rather than at the first checkpoint.
void create_writable_folder(const std::filesystem::path& folder);

// An error unless `folder` has room for `bytes`, counting what a resumed run will replace.
void check_room(const std::filesystem::path& folder, double bytes);

// Keeps two runs from writing to one folder. The system lifts the lock however the process ends.
class FolderLock {
 public:
  explicit FolderLock(const std::filesystem::path& folder);
  ~FolderLock();
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;

 private:
  int handle_;
};

}  // namespace heed::detail
