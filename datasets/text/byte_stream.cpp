#include "datasets/text/byte_stream.hpp"

#include "autograd/error.hpp"

namespace heed::detail {

std::optional<std::string> ByteStream::read(bool wait) {
  while (!decompressor_) {
    // No signature has a line feed in it, so a short first line need not wait for a second.
    const bool enough = raw_.pending.size() >= compression_signature_bytes ||
                        raw_.pending.find('\n') != std::string::npos;
    if (!enough && !wait && raw_.would_wait()) return std::nullopt;
    if (enough || !raw_.fill()) decompressor_ = decompressor_for(raw_);
  }
  return decompressor_->read(wait);
}

std::string read_bytes(const std::filesystem::path& path, std::size_t limit) {
  ByteStream stream(path);
  std::string bytes;
  while (true) {
    const std::string chunk = stream.read(true).value_or("");
    if (chunk.empty()) return bytes;
    bytes += chunk;
    if (bytes.size() > limit) fail("{} is larger than the limit of {} bytes", path.string(), limit);
  }
}

}  // namespace heed::detail
