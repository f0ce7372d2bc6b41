#include "models/io/save_model.hpp"

#include <string_view>

#include "models/io/model_folder.hpp"

namespace heed {

const char* ConfigSchema::claim(const char* key) {
  for (const std::string_view own : {"architecture", "format_version", "model_type", "tokenizer"}) {
    if (key == own) detail::fail("a config cannot have the key \"{}\", which heed uses", key);
  }
  if (!keys_.insert(key).second) detail::fail("a config lists the key \"{}\" twice", key);
  return key;
}

void ConfigSchema::architecture(const std::string& name) {
  keys_.insert("architecture");
  fields_.architecture(name);
}

void ConfigSchema::operator()(const char* key, int& value, int low, int high) {
  fields_(claim(key), value, low, high);
}

void ConfigSchema::operator()(const char* key, std::vector<int>& values, int low, int high) {
  fields_(claim(key), values, low, high);
}

void ConfigSchema::operator()(const char* key, float& value, float low, float below) {
  fields_(claim(key), value, low, below);
}

void ConfigSchema::operator()(const char* key, bool& value) { fields_(claim(key), value); }

void ConfigSchema::operator()(const char* key, std::string& value) { fields_(claim(key), value); }

std::size_t ConfigSchema::one_of(const char* key, std::size_t place,
                                 const std::vector<std::pair<std::string, std::size_t>>& places) {
  fields_(claim(key), place, places);
  return place;
}

void ConfigSchema::layer_size(const char* key, int& value) {
  (*this)(key, value, 1, detail::max_layer_size);
}

void ConfigSchema::layer_count(const char* key, int& value) {
  (*this)(key, value, 1, detail::max_layer_count);
}

void ConfigSchema::labels(const char* key, std::vector<std::string>& values) {
  fields_(claim(key), values);
}

bool ConfigSchema::has(const char* key) const { return fields_.added_in(1, key, true); }

// The architecture is what marks a folder as a heed model's, which a later save may replace.
void detail::list_config(ConfigFields& fields, const ListConfig& list) {
  ConfigSchema schema(fields);
  list(schema);
  if (!schema.keys_.contains("architecture")) {
    fail("a config must name its kind of model: call architecture() where its fields are listed");
  }
}

void detail::check_listed_config(const ListConfig& list) {
  ConfigFields writer;
  list_config(writer, list);
}

void detail::save_listed_model(const std::filesystem::path& folder, const Module& model,
                               const ListConfig& list, const Tokenizer* tokenizer) {
  ConfigFields writer;
  list_config(writer, list);
  write_model_folder(folder, writer, tokenizer, model);
}

void detail::load_listed_model(
    const std::filesystem::path& folder, const ListConfig& list,
    const std::function<const Module&(const std::optional<Tokenizer>&)>& build) {
  ConfigFields reader(read_config_text(folder), (folder / config_file).string());
  list_config(reader, list);
  const std::optional<Tokenizer> tokenizer = read_tokenizer(folder, reader);
  reader.check_all_read();

  const Module* model = nullptr;
  build_for_loading(folder, [&] { model = &build(tokenizer); });
  load_weights(*model, folder / weights_file);
}

Tokenizer load_model_tokenizer(const std::filesystem::path& folder) {
  const std::string origin = (folder / detail::config_file).string();
  detail::ConfigFields reader(detail::read_config_text(folder), origin);
  std::optional<Tokenizer> tokenizer = detail::read_tokenizer(folder, reader);
  if (!tokenizer) detail::fail("{}: \"tokenizer\" is missing", origin);
  return std::move(*tokenizer);
}

}  // namespace heed
