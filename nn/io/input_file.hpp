#pragma once

#include <cstdint>
#include <filesystem>

#include "autograd/error.hpp"

namespace heed::detail {

// A binary file that several threads can read at once. Its errors do not name it.
class InputFile {
 public:
  explicit InputFile(const std::filesystem::path& path);
  ~InputFile();
  InputFile(InputFile&& other) noexcept;
  InputFile& operator=(InputFile&&) = delete;

  std::uint64_t size() const { return size_; }
  // It is an error if the file ends first.
  void read(std::uint64_t offset, std::uint64_t bytes, void* into) const;

 private:
  int descriptor_ = -1;
  std::uint64_t size_ = 0;
};

// The result of read(), whose errors gain the file's name.
template <class Read>
auto while_reading(const std::filesystem::path& path, const Read& read) {
  try {
    return read();
  } catch (const Error& error) {
    fail("cannot read {}: {}", path.string(), error.what());
  }
}

}  // namespace heed::detail
