#pragma once

#include <filesystem>
#include <string>

namespace heed::detail {

// A file or a pipe, read as its bytes arrive. The path "-" is standard input.
class RawBytes {
 public:
  explicit RawBytes(const std::filesystem::path& path);
  RawBytes(const RawBytes&) = delete;
  RawBytes& operator=(const RawBytes&) = delete;
  ~RawBytes();

  // Adds to `pending`, waiting if nothing has arrived. False at the end of the file.
  bool fill();
  // Whether fill() would have to wait.
  bool would_wait() const;
  const std::string& name() const { return name_; }

  std::string pending;  // read from the file, and not yet used

 private:
  bool owned_;
  std::string name_;
  int descriptor_;
  bool ended_ = false;
};

}  // namespace heed::detail
