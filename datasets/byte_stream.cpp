#include "datasets/byte_stream.hpp"

#include <fcntl.h>
#include <unistd.h>
#include <zlib.h>

#include <cerrno>
#include <system_error>
#include <utility>

#include "autograd/error.hpp"

namespace heed::detail {
namespace {

constexpr int stream_chunk_bytes = 1 << 14;

[[noreturn]] void fail_to_read_stream(const std::string& name) {
  fail("cannot read {}: {}", name, std::generic_category().message(errno));
}

}  // namespace

ByteStream::ByteStream() : name_("standard input"), descriptor_(STDIN_FILENO), owned_(false) {}

ByteStream::ByteStream(const std::filesystem::path& path)
    : name_(path.string()), descriptor_(::open(path.c_str(), O_RDONLY | O_CLOEXEC)), owned_(true) {
  if (descriptor_ < 0) fail_to_read_stream(name_);
}

ByteStream::~ByteStream() {
  if (gzip_) inflateEnd(gzip_.get());
  if (owned_) ::close(descriptor_);
}

// Adds to input_; false at the end of the file.
bool ByteStream::fill() {
  if (ended_) return false;
  std::string chunk(stream_chunk_bytes, '\0');
  ssize_t count = 0;
  while ((count = ::read(descriptor_, chunk.data(), chunk.size())) < 0) {
    if (errno != EINTR) fail_to_read_stream(name_);
  }
  input_.append(chunk, 0, count);
  ended_ = count == 0;
  return !ended_;
}

std::string ByteStream::read() {
  if (!std::exchange(started_, true)) {
    if (fill() && input_ == "\x1F") fill();
    if (input_.starts_with("\x1F\x8B")) {
      gzip_ = std::make_unique<z_stream>();
      if (inflateInit2(gzip_.get(), 16 + MAX_WBITS) != Z_OK) fail("{}: cannot start zlib", name_);
    }
  }
  if (gzip_) return unzip();
  if (input_.empty()) fill();
  return std::exchange(input_, {});
}

std::string ByteStream::unzip() {
  std::string output(stream_chunk_bytes, '\0');
  while (true) {
    inside_member_ = inside_member_ || !input_.empty();
    gzip_->next_in = reinterpret_cast<Bytef*>(input_.data());
    gzip_->avail_in = input_.size();
    gzip_->next_out = reinterpret_cast<Bytef*>(output.data());
    gzip_->avail_out = output.size();
    int status = inflate(gzip_.get(), Z_NO_FLUSH);
    input_.erase(0, input_.size() - gzip_->avail_in);
    if (status == Z_STREAM_END) {
      inside_member_ = false;
      inflateReset(gzip_.get());
    } else if (status != Z_OK && status != Z_BUF_ERROR) {
      fail("{}: the gzip data is damaged ({})", name_, gzip_->msg ? gzip_->msg : zError(status));
    }
    if (gzip_->avail_out < output.size()) return output.substr(0, output.size() - gzip_->avail_out);
    if (input_.empty() && !fill()) {
      if (inside_member_) fail("{}: the gzip data is truncated", name_);
      return {};
    }
  }
}

std::string read_bytes(const std::filesystem::path& path, std::size_t limit) {
  ByteStream stream(path);
  std::string bytes;
  for (std::string chunk = stream.read(); !chunk.empty(); chunk = stream.read()) {
    bytes += chunk;
    if (bytes.size() > limit) fail("{} is larger than the limit of {} bytes", path.string(), limit);
  }
  return bytes;
}

}  // namespace heed::detail
