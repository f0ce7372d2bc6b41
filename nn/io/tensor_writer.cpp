#include "nn/io/tensor_writer.hpp"

#include <nlohmann/json.hpp>

#include "nn/io/atomic_file.hpp"
#include "nn/io/tensor_reader.hpp"

namespace heed::detail {

void write_safetensors(const std::filesystem::path& path, const std::vector<RawTensor>& tensors,
                       const std::map<std::string, std::string>& metadata) {
  nlohmann::json header = nlohmann::json::object();
  if (!metadata.empty()) header[metadata_key] = metadata;
  std::vector<std::string_view> pieces(2);  // the header's length and text come first
  std::uint64_t position = 0;
  for (const auto& [name, shape, type, bytes] : tensors) {
    if (name == metadata_key || header.contains(name)) {
      fail("cannot write {}: the name {} is taken", path.string(), quoted_name(name));
    }
    header[name] = {{"dtype", type->name},
                    {"shape", std::vector<int>(shape.begin(), shape.end())},
                    {"data_offsets", {position, position + bytes.size()}}};
    pieces.push_back(bytes);
    position += bytes.size();
  }

  std::string text;
  try {
    text = header.dump();
  } catch (const nlohmann::json::type_error&) {
    fail("cannot write {}: names and metadata must be UTF-8", path.string());
  }
  text.resize((text.size() + 7) / 8 * 8, ' ');  // aligns the values for readers that map the file
  const std::uint64_t header_bytes = text.size();
  if (header_bytes > max_header_bytes) {
    fail("cannot write {}: its header is past the limit of {} bytes", path.string(),
         max_header_bytes);
  }
  pieces[0] = {reinterpret_cast<const char*>(&header_bytes), sizeof header_bytes};
  pieces[1] = text;
  write_atomically(path, pieces);
}

}  // namespace heed::detail
