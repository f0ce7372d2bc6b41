#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>

#include "datasets/text/decompressor.hpp"

namespace heed::detail {

// The bytes of a file, decompressed if it is compressed. The path "-" is standard input.
class ByteStream {
 public:
  explicit ByteStream(const std::filesystem::path& path) : raw_(path) {}

  // Some more bytes, or an empty string at the end. If none have arrived and `wait` is false, it
  // returns nothing.
  std::optional<std::string> read(bool wait);
  const std::string& name() const { return raw_.name(); }
  // The name of the file inside a zip archive, once reading has begun. Otherwise it is empty.
  std::string member_name() const { return decompressor_ ? decompressor_->member_name() : ""; }

 private:
  RawBytes raw_;
  std::unique_ptr<Decompressor> decompressor_;
};

// A whole file, decompressed. One of more than `limit` bytes is an error.
std::string read_bytes(const std::filesystem::path& path, std::size_t limit);

}  // namespace heed::detail
