#pragma once

#include <filesystem>

#include "nn/atomic_file.hpp"

namespace heed::detail {

inline constexpr const char* checkpoint_file = "checkpoint.safetensors";
inline constexpr const char* log_file = "log.jsonl";
inline constexpr const char* report_file = "report.html";
inline constexpr const char* subwords_file = "tokenizer.model";

// Whether `path` exists. Not being allowed to look is an error.
bool is_present(const std::filesystem::path& path);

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
