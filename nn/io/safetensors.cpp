#include "nn/io/safetensors.hpp"

#include <algorithm>
#include <bit>
#include <climits>
#include <cstring>
#include <fstream>
#include <map>
#include <nlohmann/json.hpp>
#include <set>
#include <string_view>

#include "nn/io/atomic_file.hpp"

// The format: the header's length in 8 bytes, the header, then every tensor's values with no gaps.
// The header is JSON: {"name": {"dtype": "F32", "shape": [2, 3], "data_offsets": [0, 24]}, ...}.

namespace heed {
namespace {

static_assert(std::endian::native == std::endian::little, "safetensors is little-endian");

constexpr std::uint64_t max_header_bytes = 16 << 20;
constexpr const char* metadata_key = "__metadata__";

struct StoredType {
  std::string_view name;
  int bytes;
  bool is_read;  // or else skipped
};
constexpr StoredType stored_types[] = {{"F32", 4, true},   {"F16", 2, true},  {"BF16", 2, true},
                                       {"BOOL", 1, false}, {"U8", 1, false},  {"I8", 1, false},
                                       {"U16", 2, false},  {"I16", 2, false}, {"U32", 4, false},
                                       {"I32", 4, false},  {"U64", 8, false}, {"I64", 8, false}};

struct StoredTensor {
  std::string name;
  Shape shape;
  StoredType type;
  std::uint64_t begin = 0, end = 0;  // bytes after the header
};

// In quotes, with any line break escaped.
std::string quoted_name(const std::string& name) {
  return nlohmann::json(name).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

bool is_list_of_sizes(const nlohmann::json& list) {
  return list.is_array() && std::all_of(list.begin(), list.end(),
                                        [](const auto& size) { return size.is_number_unsigned(); });
}

StoredTensor parse_stored_tensor(const std::string& name, const nlohmann::json& entry) {
  const std::string tensor = "tensor " + quoted_name(name);
  const auto type = entry.find("dtype"), sizes = entry.find("shape");
  const auto offsets = entry.find("data_offsets");
  if (type == entry.end() || sizes == entry.end() || offsets == entry.end() || !type->is_string() ||
      !is_list_of_sizes(*sizes) || !is_list_of_sizes(*offsets) || offsets->size() != 2) {
    detail::fail("{} needs a dtype, a shape and two data_offsets", tensor);
  }
  const StoredType* known =
      std::ranges::find(stored_types, type->get<std::string>(), &StoredType::name);
  if (known == std::end(stored_types)) {
    detail::fail("{} has dtype {}, but only F32, F16 and BF16 are read", tensor, type->dump());
  }
  if (sizes->size() > Shape::max_rank) {
    detail::fail("{} has more than {} dimensions", tensor, Shape::max_rank);
  }

  StoredTensor stored{name, {}, *known, (*offsets)[0], (*offsets)[1]};
  double extent = 1;
  for (const std::uint64_t size : *sizes) {
    extent *= std::max(static_cast<double>(size), 1.0);
    if (extent > INT_MAX) detail::fail("{} is too large: {}", tensor, sizes->dump());
    stored.shape = stored.shape.inserted(-1, static_cast<int>(size));
  }
  if (stored.end < stored.begin ||
      stored.end - stored.begin !=
          static_cast<std::uint64_t>(known->bytes) * stored.shape.numel()) {
    detail::fail("{} has shape {}, which does not fill its data_offsets", tensor, stored.shape);
  }
  return stored;
}

nlohmann::json parse_header(const std::string& text) {
  std::set<std::string> names;
  const auto check = [&](int depth, nlohmann::json::parse_event_t event, nlohmann::json& value) {
    if (depth > 3) detail::fail("the header is nested too deeply");
    if (depth == 1 && event == nlohmann::json::parse_event_t::key &&
        !names.insert(value.get<std::string>()).second) {
      detail::fail("tensor {} is listed twice", value.dump());
    }
    return true;
  };
  nlohmann::json header = nlohmann::json::parse(text, check, /*allow_exceptions=*/false);
  if (!header.is_object()) detail::fail("not a safetensors file: its header is not a JSON object");
  return header;
}

// The top half of a float32.
float widen_bfloat16(std::uint16_t bits) { return std::bit_cast<float>(std::uint32_t{bits} << 16); }

// A sign, 5 bits of exponent with a bias of 15, and 10 of fraction.
float widen_float16(std::uint16_t bits) {
  const std::uint32_t exponent = bits >> 10 & 31U, fraction = bits & 1023U;
  const float size =
      exponent == 0
          ? static_cast<float>(fraction) * 0x1p-24F
          : std::bit_cast<float>((exponent == 31 ? 255 : exponent + 112) << 23 | fraction << 13);
  return bits >> 15 != 0 ? -size : size;
}

// Git without its LFS extension checks out a few lines of text in place of a large file.
bool is_lfs_pointer(std::istream& file) {
  constexpr std::string_view first_line = "version https://git-lfs";
  std::string start(first_line.size(), ' ');
  file.seekg(0).read(start.data(), std::ssize(start));
  return start == first_line;
}

TensorFile read_tensor_file(const std::filesystem::path& path) {
  std::error_code error;
  const std::uint64_t file_bytes = std::filesystem::file_size(path, error);
  if (error) detail::fail("{}", error.message());
  std::ifstream file(path, std::ios::binary);
  if (!file) detail::fail("{}", std::generic_category().message(errno));
  const auto read = [&](void* into, std::uint64_t bytes) {
    if (!file.read(static_cast<char*>(into), static_cast<std::streamsize>(bytes))) {
      detail::fail("the file is truncated");
    }
  };

  std::uint64_t header_bytes = 0;
  read(&header_bytes, sizeof header_bytes);
  if (header_bytes > max_header_bytes) {
    if (is_lfs_pointer(file)) {
      detail::fail(
          "it is a Git LFS pointer, not the weights themselves: fetch them with `git lfs pull`");
    }
    detail::fail("not a safetensors file, or its header of {} bytes is past the limit of {}",
                 header_bytes, max_header_bytes);
  }
  std::string text(header_bytes, ' ');
  read(text.data(), header_bytes);
  const nlohmann::json header = parse_header(text);

  TensorFile result;
  std::vector<StoredTensor> listed;
  for (const auto& entry : header.items()) {
    if (entry.key() != metadata_key) {
      listed.push_back(parse_stored_tensor(entry.key(), entry.value()));
      continue;
    }
    if (!entry.value().is_object() && !entry.value().is_null()) {
      detail::fail("the metadata is not a JSON object");
    }
    for (const auto& note : entry.value().items()) {
      if (!note.value().is_string()) {
        detail::fail("metadata {} is not text", quoted_name(note.key()));
      }
      result.metadata[note.key()] = note.value().get<std::string>();
    }
  }
  std::stable_sort(listed.begin(), listed.end(), [](const auto& a, const auto& b) {
    return std::pair(a.begin, a.end) < std::pair(b.begin, b.end);
  });

  // Nothing is allocated until the file is known to hold all that the header claims.
  const std::uint64_t data_bytes = file_bytes - sizeof header_bytes - header_bytes;
  std::uint64_t position = 0;
  for (const StoredTensor& stored : listed) {
    if (stored.begin != position) {
      detail::fail("tensor {} does not start where the one before ends", quoted_name(stored.name));
    }
    if (stored.end > data_bytes) {
      detail::fail("the file is truncated within tensor {}", quoted_name(stored.name));
    }
    position = stored.end;
  }
  if (position != data_bytes) {
    detail::fail("{} bytes follow the last tensor", data_bytes - position);
  }

  for (const StoredTensor& stored : listed) {
    if (!stored.type.is_read) {
      result.skipped[stored.name] = stored.type.name;
      file.seekg(static_cast<std::streamoff>(stored.end - stored.begin), std::ios::cur);
      continue;
    }
    Tensor tensor = Tensor::uninitialized(stored.shape);
    if (stored.type.name == "F32") {
      read(tensor.mutable_data(), stored.end - stored.begin);
    } else {
      std::vector<std::uint16_t> halves(tensor.numel());
      read(halves.data(), stored.end - stored.begin);
      std::ranges::transform(halves, tensor.mutable_data(),
                             stored.type.name == "F16" ? widen_float16 : widen_bfloat16);
    }
    result.tensors.push_back({stored.name, tensor});
  }
  return result;
}

}  // namespace

void save_tensors(const std::filesystem::path& path, const std::vector<NamedTensor>& tensors,
                  const Metadata& metadata) {
  nlohmann::json header = nlohmann::json::object();
  if (!metadata.empty()) header[metadata_key] = metadata;
  std::vector<std::string_view> pieces(2);  // the header's length and text come first
  std::uint64_t position = 0;
  for (const auto& [name, tensor] : tensors) {
    if (name == metadata_key || header.contains(name)) {
      detail::fail("cannot write {}: the name {} is taken", path.string(), quoted_name(name));
    }
    if (!tensor.defined()) {
      detail::fail("cannot write {}: tensor {} is undefined", path.string(), quoted_name(name));
    }
    const std::uint64_t bytes = sizeof(float) * tensor.numel();
    header[name] = {{"dtype", "F32"},
                    {"shape", std::vector<int>(tensor.shape().begin(), tensor.shape().end())},
                    {"data_offsets", {position, position + bytes}}};
    pieces.emplace_back(reinterpret_cast<const char*>(tensor.data()), bytes);
    position += bytes;
  }

  std::string text;
  try {
    text = header.dump();
  } catch (const nlohmann::json::type_error&) {
    detail::fail("cannot write {}: names and metadata must be UTF-8", path.string());
  }
  text.resize((text.size() + 7) / 8 * 8, ' ');  // aligns the values for readers that map the file
  const std::uint64_t header_bytes = text.size();
  if (header_bytes > max_header_bytes) {
    detail::fail("cannot write {}: its header is past the limit of {} bytes", path.string(),
                 max_header_bytes);
  }
  pieces[0] = {reinterpret_cast<const char*>(&header_bytes), sizeof header_bytes};
  pieces[1] = text;
  detail::write_atomically(path, pieces);
}

TensorFile load_tensors(const std::filesystem::path& path) {
  try {
    return read_tensor_file(path);
  } catch (const Error& error) {
    detail::fail("cannot read {}: {}", path.string(), error.what());
  }
}

void save_weights(const Module& module, const std::filesystem::path& path) {
  save_tensors(path, module.named_parameters(), {{"format", "pt"}});  // "pt": PyTorch's layout
}

void load_weights(const Module& module, const std::filesystem::path& path) {
  const TensorFile file = load_tensors(path);
  detail::check_none_skipped(module, file, path.string());
  detail::assign_weights(module, file.tensors, path.string());
}

void detail::check_none_skipped(const Module& module, const TensorFile& file,
                                const std::string& origin) {
  for (const NamedTensor& parameter : parameters_with_aliases(module)) {
    if (const auto found = file.skipped.find(parameter.name); found != file.skipped.end()) {
      fail("{}: tensor {} has dtype {}, but a weight must be F32, F16 or BF16", origin,
           quoted_name(parameter.name), found->second);
    }
  }
}

void detail::assign_weights(const Module& module, const std::vector<NamedTensor>& tensors,
                            const std::string& origin) {
  std::map<std::string, Tensor> by_name;
  for (const auto& [name, parameter] : parameters_with_aliases(module)) by_name[name] = parameter;

  std::map<const Storage*, const NamedTensor*> source_of;
  for (const NamedTensor& given : tensors) {
    const auto found = by_name.find(given.name);
    if (found == by_name.end()) {
      fail("{}: the model has no tensor {}", origin, quoted_name(given.name));
    }
    if (given.tensor.shape() != found->second.shape()) {
      fail("{}: tensor {} has shape {}, but the model needs {}", origin, quoted_name(given.name),
           given.tensor.shape(), found->second.shape());
    }
    const NamedTensor*& source = source_of[&Internals::storage(found->second)];
    if (source != nullptr && std::memcmp(source->tensor.data(), given.tensor.data(),
                                         sizeof(float) * given.tensor.numel()) != 0) {
      fail("{}: tensors {} and {} differ, but the model ties them", origin,
           quoted_name(source->name), quoted_name(given.name));
    }
    source = &given;
  }

  std::vector<NamedTensor> parameters = module.named_parameters();
  for (const auto& [name, parameter] : parameters) {
    if (!source_of.contains(&Internals::storage(parameter))) {
      fail("{}: tensor {} is missing", origin, quoted_name(name));
    }
  }
  for (auto& [name, parameter] : parameters) {
    parameter.copy_from(source_of[&Internals::storage(parameter)]->tensor);
  }
}

}  // namespace heed
