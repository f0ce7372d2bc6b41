#include "nn/io/npy.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <climits>
#include <cstring>
#include <string_view>

#include "autograd/broadcast.hpp"
#include "nn/io/atomic_file.hpp"
#include "nn/io/elements.hpp"
#include "nn/io/input_file.hpp"

// The format: "\x93NUMPY", a version in 2 bytes, the header's length in 2 bytes (4 from version 2),
// the header, and the values. The header is a Python dictionary:
//
//   {'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }

namespace heed::detail {
namespace {

constexpr std::string_view npy_magic = "\x93NUMPY";
constexpr std::uint32_t max_npy_header = 1 << 16;

std::string_view after_spaces(std::string_view text) {
  return text.substr(std::min(text.find_first_not_of(' '), text.size()));
}

// The header from the start of a key's value.
std::string_view value_of(std::string_view header, std::string_view key) {
  const std::string quoted = fmt::format("'{}':", key);
  const std::size_t found = header.find(quoted);
  if (found == std::string_view::npos) fail("its header has no '{}'", key);
  return after_spaces(header.substr(found + quoted.size()));
}

Shape parse_npy_shape(std::string_view text) {
  if (!text.starts_with('(')) fail("its shape is not a tuple");
  Shape shape;
  double extent = 1;
  for (text.remove_prefix(1); !(text = after_spaces(text)).starts_with(')');) {
    std::uint64_t size = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), size);
    if (error != std::errc()) fail("its shape is not a tuple of sizes");
    extent *= std::max(static_cast<double>(size), 1.0);
    if (extent > INT_MAX) fail("it has 2^31 elements or more");
    if (shape.rank() == Shape::max_rank) fail("it has more than {} dimensions", Shape::max_rank);
    shape = shape.inserted(-1, static_cast<int>(size));
    text.remove_prefix(end - text.data());
    if (text.starts_with('L')) text.remove_prefix(1);  // Python 2's long integers
    if (text.starts_with(',')) text.remove_prefix(1);
  }
  return shape;
}

// Why an array of this dtype, such as "<U5", is not read.
std::string refusal_of(std::string_view dtype) {
  const auto holds = [&](const char* what, const char* remedy) {
    return fmt::format("it holds {} (dtype '{}'): {}", what, dtype.substr(0, 20), remedy);
  };
  const char* only_numbers = "only floats of up to 64 bits, integers and Booleans are read";
  switch (dtype.size() > 1 ? dtype[1] : ' ') {
    case 'O':
      return holds("pickled Python objects",
                   "save each array alone, or pad its rows to one length");
    case 'U':
    case 'S':
      return holds("text", only_numbers);
    case 'c':
      return holds("complex numbers", "save the real and imaginary parts");
    default:
      return holds("elements of another type", only_numbers);
  }
}

// In Fortran's order the first index moves fastest. NumPy saves a transposed matrix that way.
void reorder_by_rows(RawArray& array) {
  Strides strides{};
  for (int dim = 0, stride = 1; dim < array.shape.rank(); stride *= array.shape[dim++]) {
    strides[dim] = stride;
  }
  const std::size_t bytes = array.type->bytes;
  const std::string columns = array.bytes;
  const Walk walk(array.shape, {strides});
  walk.in_order([&](Walk::Run run) {
    for (int i = 0; i < run.length; ++i) {
      std::memcpy(&array.bytes[bytes * (run.position + i)],
                  &columns[bytes * (run.offset[0] + i * walk.step(0))], bytes);
    }
  });
}

}  // namespace

std::string npy_header(const RawArray& array) {
  if (array.type->numpy.empty()) {
    fail("{} is {}, which NumPy lacks: save its tensor()", array.origin, array.type->name);
  }
  std::string header =
      fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}{}), }}",
                  array.type->bytes == 1 ? '|' : '<', array.type->numpy,
                  fmt::join(array.shape, ", "), array.shape.rank() == 1 ? "," : "");
  // Spaces and a line feed bring the start of the values to a multiple of 64 bytes.
  const std::size_t before = npy_magic.size() + 4;
  header.resize((before + header.size()) / 64 * 64 + 63 - before, ' ');
  header += '\n';
  return std::string(npy_magic) + '\1' + '\0' + static_cast<char>(header.size() % 256) +
         static_cast<char>(header.size() / 256) + header;
}

RawArray read_npy(std::uint64_t size, const std::function<void(std::uint64_t, char*)>& read) {
  // The text grows a block at a time, so a size that an archive only claims takes no memory.
  const auto next = [&](std::uint64_t count) {
    if (count > size) fail("the file is truncated");
    size -= count;
    std::string text;
    while (text.size() < count) {
      const std::size_t start = text.size();
      text.resize(std::min<std::uint64_t>(count, 2 * start + (1 << 20)));
      read(text.size() - start, &text[start]);
    }
    return text;
  };
  const std::string start = next(std::min<std::uint64_t>(size, npy_magic.size()));
  if (start.starts_with("PK")) fail("it is an archive of arrays: read it with load_npz()");
  if (start != npy_magic) fail("not a .npy file");
  const int version = static_cast<unsigned char>(next(2)[0]);
  if (version < 1 || version > 3) {
    fail("it has version {} of the .npy format, not 1, 2 or 3", version);
  }
  std::uint32_t header_bytes = 0;
  const std::string length = next(version == 1 ? 2 : 4);
  std::memcpy(&header_bytes, length.data(), length.size());
  if (header_bytes > max_npy_header) {
    fail("its header is past the limit of {} bytes", max_npy_header);
  }
  const std::string header = next(header_bytes);

  // The dtype is a byte order and a code in quotes, such as '<f4', or else a list of fields.
  const std::string_view described = value_of(header, "descr");
  if (!described.starts_with('\'')) return {.refusal = "it holds records: save each field alone"};
  const std::string_view dtype = described.substr(1, described.find('\'', 1) - 1);
  RawArray array{parse_npy_shape(value_of(header, "shape"))};
  if (dtype.find_first_of("<>|") == 0) array.type = numpy_element_type(dtype.substr(1));
  if (array.type == nullptr) {
    array.refusal = refusal_of(dtype);
    return array;
  }
  const std::string_view order = value_of(header, "fortran_order");
  if (!order.starts_with("True") && !order.starts_with("False")) {
    fail("its fortran_order is not True or False");
  }

  const std::ptrdiff_t bytes = array.type->bytes;
  array.bytes = next(bytes * array.shape.numel());
  if (size > 0) fail("{} bytes follow the array", size);
  if (dtype.starts_with('>')) {
    for (auto at = array.bytes.begin(); at != array.bytes.end(); at += bytes) {
      std::reverse(at, at + bytes);
    }
  }
  if (order.starts_with("True") && !array.bytes.empty()) reorder_by_rows(array);
  return array;
}

}  // namespace heed::detail

namespace heed {

void save_npy(const std::filesystem::path& path, const StoredArray& array) {
  const detail::RawArray& raw = detail::RawArray::of(array);
  const std::string header = detail::npy_header(raw);
  detail::write_atomically(path, std::vector<std::string_view>{header, raw.bytes});
}

StoredArray load_npy(const std::filesystem::path& path) {
  return detail::while_reading(path, [&] {
    const detail::InputFile file(path);
    std::uint64_t position = 0;
    detail::RawArray raw = detail::read_npy(file.size(), [&](std::uint64_t count, char* into) {
      file.read(position, count, into);
      position += count;
    });
    if (raw.type == nullptr) detail::fail("{}", raw.refusal);
    raw.origin = path.string();
    return StoredArray(std::move(raw));
  });
}

}  // namespace heed
