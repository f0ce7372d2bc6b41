#include "datasets/readers/npz.hpp"

#include <archive.h>
#include <archive_entry.h>

#include <algorithm>
#include <clocale>
#include <memory>
#include <string>
#include <string_view>

#if __has_include(<xlocale.h>)
#include <xlocale.h>
#endif

#include "nn/io/atomic_file.hpp"
#include "nn/io/input_file.hpp"
#include "nn/io/npy.hpp"
#include "nn/io/tensor_reader.hpp"

namespace heed {
namespace {

using ZipHandle = std::unique_ptr<archive, int (*)(archive*)>;
constexpr std::string_view npy_suffix = ".npy";

// libarchive converts names to and from the thread's locale, which in most programs is ASCII.
class Utf8Names {
 public:
  Utf8Names() = default;
  Utf8Names(const Utf8Names&) = delete;
  ~Utf8Names() {
    uselocale(before_);
    if (utf8_ != nullptr) freelocale(utf8_);
  }

 private:
  locale_t utf8_ = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  locale_t before_ = uselocale(utf8_);
};

void check_zip(archive* zip, bool succeeded) {
  const char* cause = archive_error_string(zip);
  if (!succeeded) detail::fail("{}", cause != nullptr ? cause : "the archive is truncated");
}

detail::RawArray read_member(archive* zip, archive_entry* entry) {
  detail::RawArray raw =
      detail::read_npy(archive_entry_size(entry), [&](std::uint64_t count, char* into) {
        check_zip(zip, archive_read_data(zip, into, count) == static_cast<la_ssize_t>(count));
      });
  char beyond = 0;  // reading past the end makes libarchive compare the checksum
  if (raw.type != nullptr) check_zip(zip, archive_read_data(zip, &beyond, 1) == 0);
  return raw;
}

NamedArrays read_npz(const std::filesystem::path& path) {
  const detail::InputFile file(path);
  std::string start(std::min<std::uint64_t>(file.size(), 6), ' ');
  file.read(0, start.size(), start.data());
  if (start == "\x93NUMPY") detail::fail("it is a single array: read it with load_npy()");
  if (!start.starts_with("PK")) detail::fail("not a .npz file");
  // An archive of nothing is only its 22-byte end record, which libarchive does not recognise.
  if (start.starts_with("PK\5\6") && file.size() == 22) return {};

  const Utf8Names names;
  const ZipHandle zip(archive_read_new(), archive_read_free);
  archive_read_support_format_zip_seekable(zip.get());
  check_zip(zip.get(), archive_read_open_filename(zip.get(), path.c_str(), 1 << 16) == ARCHIVE_OK);
  NamedArrays arrays;
  archive_entry* entry = nullptr;
  for (int status = 0; (status = archive_read_next_header(zip.get(), &entry)) != ARCHIVE_EOF;) {
    check_zip(zip.get(), status == ARCHIVE_OK && archive_entry_pathname(entry) != nullptr);
    std::string name = archive_entry_pathname(entry);
    if (!name.ends_with(npy_suffix)) {
      detail::fail("not a .npz file: it holds {}", detail::quoted_name(name));
    }
    name.resize(name.size() - npy_suffix.size());
    detail::RawArray raw;
    try {
      raw = read_member(zip.get(), entry);
    } catch (const Error& error) {
      detail::fail("array {}: {}", detail::quoted_name(name), error.what());
    }
    raw.origin = fmt::format("{} in {}", detail::quoted_name(name), path.string());
    arrays.add(name, StoredArray(std::move(raw)));
  }
  return arrays;
}

la_ssize_t append_to_string(archive* /*zip*/, void* text, const void* bytes, std::size_t count) {
  try {
    static_cast<std::string*>(text)->append(static_cast<const char*>(bytes), count);
  } catch (const std::bad_alloc&) {
    return -1;  // an exception must not pass through C
  }
  return static_cast<la_ssize_t>(count);
}

std::string npz_bytes(const NamedArrays& arrays) {
  std::string bytes;
  const Utf8Names names;
  const ZipHandle zip(archive_write_new(), archive_write_free);
  archive_write_set_format_zip(zip.get());
  archive_write_zip_set_compression_store(zip.get());
  archive_write_set_bytes_per_block(zip.get(), 0);
  check_zip(zip.get(), archive_write_open(zip.get(), &bytes, nullptr, append_to_string, nullptr) ==
                           ARCHIVE_OK);
  for (const std::string& name : arrays.names()) {
    if (detail::printable(name) != name || name.find('\\') != std::string::npos) {
      detail::fail("the name {} must be printable UTF-8 with no backslash",
                   detail::quoted_name(name));
    }
    const detail::RawArray& raw = detail::RawArray::of(arrays[name]);
    const std::string header = detail::npy_header(raw);
    const std::unique_ptr<archive_entry, void (*)(archive_entry*)> entry(archive_entry_new(),
                                                                         archive_entry_free);
    archive_entry_copy_pathname(entry.get(), fmt::format("{}{}", name, npy_suffix).c_str());
    archive_entry_set_filetype(entry.get(), AE_IFREG);
    archive_entry_set_perm(entry.get(), 0644);
    archive_entry_set_size(entry.get(), std::ssize(header) + std::ssize(raw.bytes));
    check_zip(zip.get(), archive_write_header(zip.get(), entry.get()) == ARCHIVE_OK);
    for (const std::string_view piece : {std::string_view(header), std::string_view(raw.bytes)}) {
      check_zip(zip.get(),
                archive_write_data(zip.get(), piece.data(), piece.size()) == std::ssize(piece));
    }
  }
  check_zip(zip.get(), archive_write_close(zip.get()) == ARCHIVE_OK);
  return bytes;
}

}  // namespace

void save_npz(const std::filesystem::path& path, const NamedArrays& arrays) {
  std::string bytes;
  try {
    bytes = npz_bytes(arrays);
  } catch (const Error& error) {
    detail::fail("cannot write {}: {}", path.string(), error.what());
  }
  detail::write_atomically(path, bytes);
}

NamedArrays load_npz(const std::filesystem::path& path) {
  return detail::while_reading(path, [&] { return read_npz(path); });
}

}  // namespace heed
