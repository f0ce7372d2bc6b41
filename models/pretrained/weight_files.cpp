#include "models/pretrained/weight_files.hpp"

#include <algorithm>
#include <cstring>
#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "autograd/modes.hpp"
#include "autograd/packed_weight.hpp"
#include "datasets/text/byte_stream.hpp"
#include "models/io/folder_checks.hpp"
#include "models/io/model_folder.hpp"
#include "nn/init.hpp"

namespace heed::detail {
namespace {

constexpr const char* index_file = "model.safetensors.index.json";
// Each shard stays open, and a process may open about 1,000 files.
constexpr std::size_t max_shards = 500;

bool is_file(const std::filesystem::path& path) {
  std::error_code error;
  return std::filesystem::is_regular_file(path, error);
}

// The index is {"weight_map": {"tensor's name": "shard's name", ...}}. This gives each shard's
// tensors.
std::map<std::string, std::vector<std::string>> read_shard_index(
    const std::filesystem::path& path) {
  refuse_lfs_pointer(path);
  const auto shallow = [&](int depth, nlohmann::json::parse_event_t, nlohmann::json&) {
    if (depth > 16) fail("{}: nested too deeply", path.string());
    return true;
  };
  const auto json = nlohmann::json::parse(read_bytes(path, max_header_bytes), shallow, false);
  const auto map = json.find("weight_map");
  if (map == json.end() || !map->is_object() || map->empty()) {
    fail("{}: expected a JSON object with a weight_map", path.string());
  }

  std::map<std::string, std::vector<std::string>> shards;
  for (const auto& item : map->items()) {
    const std::string shard = item.value().is_string() ? item.value().get<std::string>() : "";
    // A name with no separator cannot lead outside the folder.
    if (!shard.ends_with(".safetensors") ||
        shard.find_first_of(std::string("/\\\0", 3)) != std::string::npos) {
      fail("{}: the shard of {} must be a .safetensors file in the same folder, got {}",
           path.string(), quoted_name(item.key()),
           item.value().is_string() ? quoted_name(shard) : item.value().type_name());
    }
    shards[shard].push_back(item.key());
  }
  if (shards.size() > max_shards) {
    fail("{} lists {} shards, past the limit of {}", path.string(), shards.size(), max_shards);
  }
  return shards;
}

// A stored tensor that a parameter is read from.
struct WeightSource {
  const TensorReader* file;
  const TensorReader::Entry* entry;
  bool transposed;
  Precision lowest;

  void read_into(float* values) const {
    if (!transposed) return file->read_into(*entry, values);
    const int rows = entry->shape[0], columns = entry->shape[1];
    std::vector<float> stored(entry->shape.numel());
    file->read_into(*entry, stored.data());
    // A band of rows at a time, so that the lines being read stay in the cache.
    constexpr int band = 16;
    for (int first = 0; first < rows; first += band) {
      const int end = std::min(first + band, rows);
      for (int j = 0; j < columns; ++j) {
        for (int i = first; i < end; ++i) values[j * rows + i] = stored[i * columns + j];
      }
    }
  }

  // A band of rows at a time, so that the floats of a large matrix never all exist.
  void read_rounded(const Tensor& parameter, Precision precision) const {
    const int columns = parameter.size(1);
    std::vector<float> whole(transposed ? parameter.numel() : 0);
    if (transposed) read_into(whole.data());
    store_rounded(parameter, precision, [&](int first, int count, float* values) {
      if (transposed) {
        std::copy_n(whole.data() + first * columns, count * columns, values);
      } else {
        file->read_some(*entry, first * columns, count * columns, values);
      }
    });
  }

  bool has_values_of(const WeightSource& other) const {
    const int size = entry->shape.numel(), block = std::min(size, 1 << 18);
    if (transposed != other.transposed) return false;
    std::vector<float> mine(block), others(block);
    for (int first = 0, count = 0; first < size; first += count) {
      count = std::min(block, size - first);
      file->read_some(*entry, first, count, mine.data());
      other.file->read_some(*other.entry, first, count, others.data());
      if (std::memcmp(mine.data(), others.data(), sizeof(float) * count) != 0) return false;
    }
    return true;
  }

  void check_fits(const Tensor& parameter) const {
    if (!entry->is_real()) {
      fail("{}: tensor {} has dtype {}, but a weight must be F32, F16, BF16 or F64",
           file->path().string(), quoted_name(entry->name), entry->type->name);
    }
    const Shape needed =
        transposed ? Shape{parameter.size(1), parameter.size(0)} : parameter.shape();
    if (entry->shape != needed) {
      fail("{}: tensor {} has shape {}, but the model needs {}", file->path().string(),
           quoted_name(entry->name), entry->shape, needed);
    }
  }
};

// Keyed by storage, which tied parameters share.
using WeightSources = std::map<const Storage*, std::vector<WeightSource>>;

WeightSources find_sources(const std::vector<TensorReader>& files, const Module& model,
                           Rename rename) {
  std::map<std::string, Tensor> parameters;
  for (const auto& [name, tensor] : parameters_with_aliases(model)) parameters[name] = tensor;

  WeightSources sources, stand_ins;
  for (const TensorReader& file : files) {
    for (const TensorReader::Entry& entry : file.entries()) {
      const WeightName name = rename(entry.name);
      if (!parameters.contains(name.parameter)) {
        if (name.parameter.empty() || !entry.is_real()) continue;
        fail("{}: the model has no tensor {}", file.path().string(), quoted_name(entry.name));
      }
      const auto add = [&](WeightSources& list, const Tensor& parameter) {
        const WeightSource source{&file, &entry, name.transposed, name.lowest};
        source.check_fits(parameter);
        list[&Internals::storage(parameter)].push_back(source);
      };
      add(sources, parameters.at(name.parameter));
      if (!name.stands_in_for.empty()) add(stand_ins, parameters.at(name.stands_in_for));
    }
  }
  sources.merge(stand_ins);  // which adds only the keys that are missing
  return sources;
}

}  // namespace

WeightFiles::WeightFiles(const std::filesystem::path& folder) : path_(folder / weights_file) {
  if (!is_file(path_) && is_file(folder / index_file)) {
    path_ = folder / index_file;
    std::set<std::string> seen;
    for (const auto& [shard, names] : read_shard_index(path_)) {
      if (!is_file(folder / shard)) fail("{}: the shard {} is missing", path_.string(), shard);
      const TensorReader& file = files_.emplace_back(folder / shard);
      for (const std::string& name : names) {
        if (file.find(name) != nullptr) continue;
        fail("{}: tensor {} is not in its shard, {}", path_.string(), quoted_name(name), shard);
      }
      for (const TensorReader::Entry& entry : file.entries()) {
        if (seen.insert(entry.name).second) continue;
        fail("{}: tensor {} is in two shards", path_.string(), quoted_name(entry.name));
      }
    }
    return;
  }
  if (!is_file(path_) && is_file(folder / "pytorch_model.bin")) {
    fail(
        "{} has pytorch_model.bin, but heed reads only {}: load the model in transformers, and "
        "save it again",
        folder.string(), weights_file);
  }
  files_.emplace_back(path_);
}

bool WeightFiles::has(const std::string& name) const {
  return std::ranges::any_of(files_, [&](const auto& file) { return file.find(name) != nullptr; });
}

// A parameter takes two bytes or more. A model is allowed one for each byte, so that a config which
// is only a little wrong is built, and the error can name the tensor that differs.
void WeightFiles::check_can_hold(std::int64_t parameters) const {
  std::int64_t bytes = 0;
  for (const TensorReader& file : files_) {
    if (!file.entries().empty()) bytes += static_cast<std::int64_t>(file.entries().back().end);
  }
  if (parameters > bytes) {
    fail("{}: its sizes need {} parameters, but {} has only {} bytes of weights",
         (path_.parent_path() / config_file).string(), parameters, path_.filename().string(),
         bytes);
  }
}

void WeightFiles::read_into(const Module& model, Rename rename) const {
  const WeightSources sources = find_sources(files_, model, rename);
  std::vector<NamedTensor> parameters = model.named_parameters();
  for (const auto& [name, parameter] : parameters) {
    if (!sources.contains(&Internals::storage(parameter))) {
      fail("{}: tensor {} is missing", path_.string(), quoted_name(name));
    }
  }

  for (auto& [name, parameter] : parameters) {
    const std::vector<WeightSource>& tied = sources.at(&Internals::storage(parameter));
    const Precision precision = std::min(modes.precision, tied[0].lowest);
    if (precision != Precision::float32 && !grad_enabled() && worth_rounding(parameter)) {
      tied[0].read_rounded(parameter, precision);
    } else {
      tied[0].read_into(parameter.mutable_data());
    }
    for (std::size_t i = 1; i < tied.size(); ++i) {
      if (!tied[i].has_values_of(tied[0])) {
        fail("{}: tensors {} and {} differ, but the model ties them", path_.string(),
             quoted_name(tied[0].entry->name), quoted_name(tied[i].entry->name));
      }
    }
  }
}

void build_unset(const std::filesystem::path& folder, const std::function<void()>& build) try {
  const BlankWeights blank(INT64_MAX, "", /*unset=*/true);
  build();
} catch (const Error& failure) {
  fail("{}: {}", (folder / config_file).string(), failure.what());
}

}  // namespace heed::detail
