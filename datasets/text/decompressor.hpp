#pragma once

#include <memory>
#include <optional>
#include <string>

#include "datasets/text/raw_bytes.hpp"

namespace heed::detail {

class Decompressor {
 public:
  virtual ~Decompressor() = default;
  // As ByteStream::read().
  virtual std::optional<std::string> read(bool wait) = 0;
  // The name of the file inside a zip archive. It is empty for the other formats.
  virtual std::string member_name() const { return {}; }
};

// The first bytes that tell the formats apart.
inline constexpr std::size_t compression_signature_bytes = 10;

// What reads `raw`, chosen by the bytes pending in it: gzip, xz, bzip2, zstd, a zip archive of one
// file, or no compression.
std::unique_ptr<Decompressor> decompressor_for(RawBytes& raw);

}  // namespace heed::detail
