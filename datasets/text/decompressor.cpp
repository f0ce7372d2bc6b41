#include "datasets/text/decompressor.hpp"

#include <archive.h>
#include <archive_entry.h>
#include <zlib.h>

#include <exception>
#include <new>
#include <string_view>
#include <utility>

#include "autograd/error.hpp"

namespace heed::detail {
namespace {

constexpr int decompressed_chunk_bytes = 1 << 14;

class Uncompressed : public Decompressor {
 public:
  explicit Uncompressed(RawBytes& raw) : raw_(raw) {}

  std::optional<std::string> read(bool wait) override {
    if (raw_.pending.empty()) {
      if (!wait && raw_.would_wait()) return std::nullopt;
      raw_.fill();
    }
    return std::exchange(raw_.pending, {});
  }

 private:
  RawBytes& raw_;
};

// gzip goes to zlib directly. libarchive does not check its CRC, so a damaged file would be read as
// other text, and it holds output back until it has 64 KiB, which would stall a pipe.
class GzipDecompressor : public Decompressor {
 public:
  explicit GzipDecompressor(RawBytes& raw) : raw_(raw) {
    if (inflateInit2(&stream_, 16 + MAX_WBITS) != Z_OK) fail("{}: cannot start zlib", raw.name());
  }
  GzipDecompressor(const GzipDecompressor&) = delete;
  GzipDecompressor& operator=(const GzipDecompressor&) = delete;
  ~GzipDecompressor() override { inflateEnd(&stream_); }

  std::optional<std::string> read(bool wait) override {
    std::string& input = raw_.pending;
    std::string output(decompressed_chunk_bytes, '\0');
    while (true) {
      // Tapes and block devices pad a file with zero bytes.
      if (!inside_member_) input.erase(0, input.find_first_not_of('\0'));
      inside_member_ = inside_member_ || !input.empty();
      stream_.next_in = reinterpret_cast<Bytef*>(input.data());
      stream_.avail_in = input.size();
      stream_.next_out = reinterpret_cast<Bytef*>(output.data());
      stream_.avail_out = output.size();
      const int status = inflate(&stream_, Z_NO_FLUSH);
      input.erase(0, input.size() - stream_.avail_in);
      if (status == Z_STREAM_END) {
        inside_member_ = false;
        inflateReset(&stream_);
      } else if (status != Z_OK && status != Z_BUF_ERROR) {
        fail("{}: the gzip data is damaged ({})", raw_.name(),
             stream_.msg ? stream_.msg : zError(status));
      }
      const std::size_t made = output.size() - stream_.avail_out;
      if (made > 0) return output.substr(0, made);
      if (!input.empty()) continue;
      if (!wait && raw_.would_wait()) return std::nullopt;
      if (raw_.fill()) continue;
      if (inside_member_) fail("{}: the gzip data is truncated", raw_.name());
      return "";
    }
  }

 private:
  RawBytes& raw_;
  z_stream stream_ = {};
  bool inside_member_ = false;  // a gzip file is one or more members, end to end
};

class ArchiveDecompressor : public Decompressor {
 public:
  // `support` is libarchive's function that turns the format on.
  ArchiveDecompressor(RawBytes& raw, std::string format, int (*support)(archive*))
      : raw_(raw), format_(std::move(format)), archive_(archive_read_new(), archive_read_free) {
    if (!archive_) throw std::bad_alloc();
    if (support(archive_.get()) != ARCHIVE_OK) {
      fail("{}: this system's libarchive was built without {}", raw.name(), format_);
    }
    const bool zip = format_ == "zip";
    if (!zip) {
      archive_read_support_format_raw(archive_.get());
      archive_read_support_format_empty(archive_.get());
    }
    if (archive_read_open(archive_.get(), this, nullptr, supply, nullptr) != ARCHIVE_OK) reject();
    // With a broken header no filter takes the data, and it would pass through as it is.
    if (!zip && archive_filter_code(archive_.get(), 0) == ARCHIVE_FILTER_NONE) reject();
    const std::optional<std::string> first = next_file();
    ended_ = !first;
    if (zip) member_ = first.value_or("");
    if (member_ == "[Content_Types].xml" || member_ == "mimetype" || member_.starts_with("xl/") ||
        member_.starts_with("_rels/") || member_.starts_with("docProps/")) {
      fail("{} is a workbook or an office document; save it as CSV UTF-8 and give that file",
           raw.name());
    }
  }

  std::optional<std::string> read(bool wait) override {
    if (ended_) return "";
    if (!wait && raw_.would_wait()) return std::nullopt;
    std::string output(decompressed_chunk_bytes, '\0');
    const la_ssize_t count = archive_read_data(archive_.get(), output.data(), output.size());
    if (count < 0) reject();
    output.resize(count);
    ended_ = count == 0;
    if (const std::optional<std::string> second = ended_ ? next_file() : std::nullopt) {
      fail("{} is a zip archive of several files, among them {} and {}; unpack it and give one",
           raw_.name(), member_, *second);
    }
    return output;
  }

  std::string member_name() const override { return member_; }

 private:
  // libarchive's source of bytes. An exception must not pass through its C frames.
  static la_ssize_t supply(archive*, void* self, const void** bytes) {
    auto& reader = *static_cast<ArchiveDecompressor*>(self);
    try {
      if (reader.raw_.pending.empty()) reader.raw_.fill();
    } catch (...) {
      reader.failure_ = std::current_exception();
      return ARCHIVE_FATAL;
    }
    reader.lent_ = std::exchange(reader.raw_.pending, {});
    *bytes = reader.lent_.data();
    return static_cast<la_ssize_t>(reader.lent_.size());
  }

  // Passes over folders, and the metadata that macOS adds to an archive.
  std::optional<std::string> next_file() {
    while (true) {
      archive_entry* entry = nullptr;
      const int status = archive_read_next_header(archive_.get(), &entry);
      if (status == ARCHIVE_EOF) return std::nullopt;
      if (status < ARCHIVE_WARN) reject();  // a warning is about a name's encoding
      const char* path = archive_entry_pathname(entry);
      std::string name = path != nullptr ? path : "a file";
      if (archive_entry_filetype(entry) != AE_IFDIR && !name.starts_with("__MACOSX/")) return name;
    }
  }

  [[noreturn]] void reject() const {
    if (failure_) std::rethrow_exception(failure_);
    const char* why = archive_error_string(archive_.get());
    fail("{}: the {} data is damaged or truncated ({})", raw_.name(), format_,
         why != nullptr ? why : "it cannot be decoded");
  }

  RawBytes& raw_;
  std::string format_, member_;
  std::string lent_;  // libarchive reads these bytes until it asks for more
  std::exception_ptr failure_;
  bool ended_ = false;
  std::unique_ptr<archive, int (*)(archive*)> archive_;
};

}  // namespace

// The format is chosen here because libarchive's own detection waits for more bytes than a short
// line has, and plain text in a pipe must be answered line by line.
std::unique_ptr<Decompressor> decompressor_for(RawBytes& raw) {
  const std::string_view start = raw.pending;
  const auto with = [&](const char* format, int (*support)(archive*)) {
    return std::make_unique<ArchiveDecompressor>(raw, format, support);
  };
  if (start.starts_with("\x1F\x8B")) return std::make_unique<GzipDecompressor>(raw);
  if (start.starts_with("\xFD\x37zXZ")) return with("xz", archive_read_support_filter_xz);
  // The second signature is a skippable frame, with which pzstd starts its files.
  if (start.starts_with("\x28\xB5\x2F\xFD") || start.starts_with("\x50\x2A\x4D\x18")) {
    return with("zstd", archive_read_support_filter_zstd);
  }
  if (start.starts_with("BZh") && start.size() >= compression_signature_bytes &&
      (start.substr(4, 6) == "1AY&SY" || start.substr(4, 2) == "\x17\x72")) {
    return with("bzip2", archive_read_support_filter_bzip2);
  }
  if (start.starts_with("PK\3\4")) return with("zip", archive_read_support_format_zip_streamable);
  return std::make_unique<Uncompressed>(raw);
}

}  // namespace heed::detail
