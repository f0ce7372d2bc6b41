#include "models/io/folder_checks.hpp"

#include <zlib.h>

#include <cstdint>
#include <fstream>
#include <nlohmann/json.hpp>
#include <string_view>

#include "models/io/model_folder.hpp"

namespace heed::detail {
namespace {

constexpr const char* tokenizer_checksum_key = "heed_tokenizer_crc32";

std::string tokenizer_checksum(const Tokenizer& tokenizer) {
  const std::string bytes = tokenizer.serialize();
  return fmt::format("{:08x}",
                     crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
}

// Up to `count` bytes from the start of a regular file. Anything else gives none.
std::string file_start(const std::filesystem::path& path, std::size_t count) {
  if (std::error_code error; !std::filesystem::is_regular_file(path, error)) return {};
  std::string bytes(count, '\0');
  std::ifstream file(path, std::ios::binary);
  bytes.resize(file.read(bytes.data(), static_cast<std::streamsize>(count)).gcount());
  return bytes;
}

// A missing or empty file has nothing to lose.
bool holds_something(const std::filesystem::path& path) {
  std::error_code error;
  return std::filesystem::exists(path, error) && !std::filesystem::is_empty(path, error);
}

// Whether config.json is one that heed saved or, when saving a T5, that of a T5 from elsewhere.
bool has_model_config(const std::filesystem::path& folder, bool saving_t5) try {
  ConfigFields config(read_config_text(folder), config_file);
  if (!config.has("model_type")) return config.has("architecture");
  std::string type;
  config("model_type", type);
  return type == "t5" && (saving_t5 || config.has("format_version"));
} catch (const Error&) {
  return false;
}

// A folder may still have the tokenizer of a model before the last, under the other kind's name.
// Hugging Face's format has the same file name as heed's own, and neither replaces the other.
bool is_tokenizer_like(const std::filesystem::path& path, const Tokenizer& tokenizer) try {
  return Tokenizer::load(path).has_hugging_face_format() == tokenizer.has_hugging_face_format();
} catch (const Error&) {
  return false;
}

[[noreturn]] void refuse_to_replace(const std::filesystem::path& path) {
  fail(
      "cannot save a model in {}: that would replace {}, which is not a heed model's; choose "
      "another folder",
      path.parent_path().string(), path.filename().string());
}

}  // namespace

void refuse_lfs_pointer(const std::filesystem::path& path) {
  constexpr std::string_view first_line = "version https://git-lfs.github.com/spec/";
  if (file_start(path, first_line.size()) == first_line) {
    fail("{} is a Git LFS pointer, not the file itself: run `git lfs pull` in its repository",
         path.string());
  }
}

WeightsHeader read_weights_header(const std::filesystem::path& path) try {
  constexpr std::uint64_t most_bytes = 16 << 20;  // as in load_tensors()
  std::uint64_t bytes = 0;
  file_start(path, sizeof bytes).copy(reinterpret_cast<char*>(&bytes), sizeof bytes);
  if (bytes == 0 || bytes > most_bytes) return {};
  const auto json =
      nlohmann::json::parse(file_start(path, sizeof bytes + bytes).erase(0, sizeof bytes),
                            [](int depth, auto /*event*/, auto& /*value*/) {
                              if (depth > 3) fail("nested too deeply");
                              return true;
                            });
  WeightsHeader header;
  for (const auto& entry : json.items()) {
    if (entry.key() != "__metadata__") {
      header.names.insert(entry.key());
    } else if (!entry.value().is_null()) {
      header.metadata = entry.value().get<Metadata>();
    }
  }
  return header;
} catch (const Error&) {
  return {};
} catch (const nlohmann::json::exception&) {
  return {};
}

Metadata weights_metadata(const Tokenizer* tokenizer) {
  Metadata metadata = {{"format", "pt"}};  // PyTorch's layout
  if (tokenizer != nullptr) metadata[tokenizer_checksum_key] = tokenizer_checksum(*tokenizer);
  return metadata;
}

void check_tokenizer_belongs(const std::filesystem::path& folder, const std::string& file,
                             const Tokenizer& tokenizer) {
  const Metadata metadata = read_weights_header(folder / weights_file).metadata;
  const auto saved = metadata.find(tokenizer_checksum_key);
  if (saved != metadata.end() && saved->second != tokenizer_checksum(tokenizer)) {
    fail("{} is not the tokenizer that {} was saved with: the two come from different models",
         (folder / file).string(), weights_file);
  }
}

void check_replaceable(const std::filesystem::path& folder, const Tokenizer* tokenizer,
                       const Module& model) {
  const bool saving_t5 = tokenizer != nullptr && tokenizer->special_tokens() == t5_tokens;
  const bool holds_model = has_model_config(folder, saving_t5);
  if (!holds_model && holds_something(folder / config_file)) {
    refuse_to_replace(folder / config_file);
  }

  // A first save that was killed leaves this model's files without a config.
  if (!holds_model && holds_something(folder / weights_file)) {
    std::set<std::string> names;
    for (const NamedTensor& weight : model.named_parameters()) names.insert(weight.name);
    if (read_weights_header(folder / weights_file).names != names) {
      refuse_to_replace(folder / weights_file);
    }
  }

  if (tokenizer == nullptr) return;
  const std::filesystem::path path = folder / tokenizer->file_name();
  const std::string bytes = tokenizer->serialize();
  if (!holds_something(path) || file_start(path, bytes.size() + 1) == bytes) return;
  const bool is_earlier_models =
      holds_model &&
      (saving_t5 ? ConfigFields(read_config_text(folder), config_file).has("model_type")
                 : is_tokenizer_like(path, *tokenizer));
  if (!is_earlier_models) refuse_to_replace(path);
}

}  // namespace heed::detail
