#pragma once

#include <filesystem>
#include <memory>
#include <string>

struct z_stream_s;

namespace heed::detail {

// The bytes of a file, unzipped if it is gzip. zlib's own gzread waits until its buffer is full,
// which would stall a terminal or a pipe; this hands over whatever has arrived.
class ByteStream {
 public:
  ByteStream();  // standard input
  explicit ByteStream(const std::filesystem::path& path);
  ByteStream(const ByteStream&) = delete;
  ByteStream& operator=(const ByteStream&) = delete;
  ~ByteStream();

  // Some more bytes, or none at the end.
  std::string read();
  const std::string& name() const { return name_; }

 private:
  bool fill();
  std::string unzip();

  std::string name_;
  int descriptor_;
  bool owned_;
  bool started_ = false, ended_ = false;
  std::string input_;
  std::unique_ptr<z_stream_s> gzip_;
  bool inside_member_ = false;  // a gzip file is one or more members, end to end
};

// A whole file, unzipped. One of more than `limit` bytes is an error.
std::string read_bytes(const std::filesystem::path& path, std::size_t limit);

}  // namespace heed::detail
