#include "nn/io/tensor_reader.hpp"

#include <algorithm>
#include <climits>
#include <nlohmann/json.hpp>
#include <set>
#include <string_view>

#include "autograd/kernels/parallel.hpp"

namespace heed::detail {
namespace {

bool is_list_of_sizes(const nlohmann::json& list) {
  return list.is_array() && std::all_of(list.begin(), list.end(),
                                        [](const auto& size) { return size.is_number_unsigned(); });
}

TensorReader::Entry parse_stored_tensor(const std::string& name, const nlohmann::json& entry) {
  const std::string tensor = "tensor " + quoted_name(name);
  const auto type = entry.find("dtype"), sizes = entry.find("shape");
  const auto offsets = entry.find("data_offsets");
  if (type == entry.end() || sizes == entry.end() || offsets == entry.end() || !type->is_string() ||
      !is_list_of_sizes(*sizes) || !is_list_of_sizes(*offsets) || offsets->size() != 2) {
    fail("{} needs a dtype, a shape and two data_offsets", tensor);
  }
  const ElementType* known = element_type(type->get<std::string>());
  if (known == nullptr) {
    fail("{} has dtype {}, but only F64, F32, F16, BF16, integers and BOOL are read", tensor,
         type->dump());
  }
  if (sizes->size() > Shape::max_rank) {
    fail("{} has more than {} dimensions", tensor, Shape::max_rank);
  }

  TensorReader::Entry stored{name, {}, known, (*offsets)[0], (*offsets)[1]};
  double extent = 1;
  for (const std::uint64_t size : *sizes) {
    extent *= std::max(static_cast<double>(size), 1.0);
    if (extent > INT_MAX) fail("{} is too large: {}", tensor, sizes->dump());
    stored.shape = stored.shape.inserted(-1, static_cast<int>(size));
  }
  if (stored.end < stored.begin ||
      stored.end - stored.begin !=
          static_cast<std::uint64_t>(known->bytes) * stored.shape.numel()) {
    fail("{} has shape {}, which does not fill its data_offsets", tensor, stored.shape);
  }
  return stored;
}

nlohmann::json parse_header(const std::string& text) {
  std::set<std::string> names;
  const auto check = [&](int depth, nlohmann::json::parse_event_t event, nlohmann::json& value) {
    if (depth > 3) fail("the header is nested too deeply");
    if (depth == 1 && event == nlohmann::json::parse_event_t::key &&
        !names.insert(value.get<std::string>()).second) {
      fail("tensor {} is listed twice", value.dump());
    }
    return true;
  };
  nlohmann::json header = nlohmann::json::parse(text, check, /*allow_exceptions=*/false);
  if (!header.is_object()) fail("not a safetensors file: its header is not a JSON object");
  return header;
}

// Git without its LFS extension checks out a few lines of text in place of a large file.
bool is_lfs_pointer(const InputFile& file) {
  constexpr std::string_view first_line = "version https://git-lfs";
  std::string start(std::min<std::uint64_t>(first_line.size(), file.size()), ' ');
  file.read(0, start.size(), start.data());
  return start == first_line;
}

// Nothing is allocated for a tensor until the file is known to hold all that the header claims.
void check_layout(const std::vector<TensorReader::Entry>& entries, std::uint64_t data_bytes) {
  std::uint64_t position = 0;
  for (const TensorReader::Entry& entry : entries) {
    if (entry.begin != position) {
      fail("tensor {} does not start where the one before ends", quoted_name(entry.name));
    }
    if (entry.end > data_bytes) {
      fail("the file is truncated within tensor {}", quoted_name(entry.name));
    }
    position = entry.end;
  }
  if (position != data_bytes) fail("{} bytes follow the last tensor", data_bytes - position);
}

}  // namespace

std::string quoted_name(const std::string& name) {
  return nlohmann::json(name).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

TensorReader::TensorReader(const std::filesystem::path& path)
    : path_(path), file_(while_reading(path, [&] { return InputFile(path); })) {
  while_reading(path, [&] { read_header(); });
}

void TensorReader::read_header() {
  std::uint64_t header_bytes = 0;
  file_.read(0, sizeof header_bytes, &header_bytes);
  if (header_bytes > max_header_bytes) {
    if (is_lfs_pointer(file_)) {
      fail("it is a Git LFS pointer, not the weights themselves: fetch them with `git lfs pull`");
    }
    fail("not a safetensors file, or its header of {} bytes is past the limit of {}", header_bytes,
         max_header_bytes);
  }
  std::string text(header_bytes, ' ');
  file_.read(sizeof header_bytes, header_bytes, text.data());
  values_start_ = sizeof header_bytes + header_bytes;

  const nlohmann::json header = parse_header(text);
  for (const auto& item : header.items()) {
    if (item.key() != metadata_key) {
      entries_.push_back(parse_stored_tensor(item.key(), item.value()));
      continue;
    }
    if (!item.value().is_object() && !item.value().is_null()) {
      fail("the metadata is not a JSON object");
    }
    for (const auto& note : item.value().items()) {
      if (!note.value().is_string()) fail("metadata {} is not text", quoted_name(note.key()));
      metadata_[note.key()] = note.value().get<std::string>();
    }
  }
  std::stable_sort(entries_.begin(), entries_.end(), [](const Entry& a, const Entry& b) {
    return std::pair(a.begin, a.end) < std::pair(b.begin, b.end);
  });
  check_layout(entries_, file_.size() - values_start_);
  for (std::size_t i = 0; i < entries_.size(); ++i) places_[entries_[i].name] = i;
}

const TensorReader::Entry* TensorReader::find(const std::string& name) const {
  const auto found = places_.find(name);
  return found == places_.end() ? nullptr : &entries_[found->second];
}

// Most of the time goes on first touching the memory, so threads share the work. Each converts
// through a buffer that fits its cache.
void TensorReader::read_into(const Entry& entry, float* values) const {
  read_some(entry, 0, entry.shape.numel(), values);
}

void TensorReader::read_some(const Entry& entry, int first, int count, float* values) const {
  const std::uint64_t bytes = entry.type->bytes;
  const auto read_range = [&](int begin, int end) {
    const auto offset = [&](int i) { return values_start_ + entry.begin + bytes * (first + i); };
    if (entry.type->name == "F32") {
      return file_.read(offset(begin), bytes * (end - begin), values + begin);
    }
    constexpr int block = 1 << 15;
    std::string buffer(bytes * std::min(block, end - begin), ' ');
    for (int n = 0; begin < end; begin += n) {
      n = std::min(block, end - begin);
      file_.read(offset(begin), bytes * n, buffer.data());
      entry.type->to_floats(buffer.data(), n, values + begin);
    }
  };
  try {
    parallel_for(count, 1, read_range, 1 << 20);
  } catch (const Error& error) {
    fail("cannot read {}: tensor {}: {}", path_.string(), quoted_name(entry.name), error.what());
  }
}

Tensor TensorReader::read(const Entry& entry) const {
  Tensor tensor = Tensor::uninitialized(entry.shape);
  read_into(entry, tensor.mutable_data());
  return tensor;
}

std::string TensorReader::read_bytes(const Entry& entry) const {
  std::string bytes(entry.end - entry.begin, ' ');
  while_reading(path_,
                [&] { file_.read(values_start_ + entry.begin, bytes.size(), bytes.data()); });
  return bytes;
}

}  // namespace heed::detail
