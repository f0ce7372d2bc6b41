#pragma once

#include <filesystem>
#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "datasets/tokenizers/tokenizer.hpp"
#include "nn/module.hpp"

// A model of your own as a model folder: config.json, model.safetensors and, if it has one, its
// tokenizer. One function lists the fields of its config, and serves to write, read and check them:
//
//   void list_fields(ConfigSchema& field, TaggerConfig& config) {
//     field.architecture("tagger");
//     field("size", config.size, 1, 1024);
//     field("dropout", config.dropout, 0, 1);
//   }
//
//   save_model("tagger", model, config, list_fields);
//   const Tagger loaded = load_model<Tagger>("tagger", list_fields);

namespace heed {

class ConfigSchema;

namespace detail {
class ConfigFields;
using ListConfig = std::function<void(ConfigSchema&)>;
void list_config(ConfigFields& fields, const ListConfig& list);
}  // namespace detail

// Each call names one key of config.json, the variable that holds it, and the values it may have.
class ConfigSchema {
 public:
  // The kind of model, which every config must give. A folder of another kind is refused.
  void architecture(const std::string& name);

  // From `low` to `high`.
  void operator()(const char* key, int& value, int low = std::numeric_limits<int>::min(),
                  int high = std::numeric_limits<int>::max());
  void operator()(const char* key, std::vector<int>& values,
                  int low = std::numeric_limits<int>::min(),
                  int high = std::numeric_limits<int>::max());
  // At least `low`, and less than `below`.
  void operator()(const char* key, float& value, float low = std::numeric_limits<float>::lowest(),
                  float below = std::numeric_limits<float>::max());
  void operator()(const char* key, bool& value);
  void operator()(const char* key, std::string& value);

  // One of several choices, saved by name: {{"max", Pooling::max}, {"last", Pooling::last}}.
  template <class Choice>
  void operator()(const char* key, Choice& value,
                  const std::vector<std::pair<std::string, Choice>>& choices) {
    std::vector<std::pair<std::string, std::size_t>> places;
    places.reserve(choices.size());
    std::size_t place = choices.size();
    for (const auto& [name, choice] : choices) {
      if (choice == value && place == choices.size()) place = places.size();
      places.emplace_back(name, places.size());
    }
    value = choices[one_of(key, place, places)].second;
  }

  // From 1 to 8,192 and from 1 to 128, so that a mistyped size is refused before memory runs out.
  void layer_size(const char* key, int& value);
  void layer_count(const char* key, int& value);
  // One or more texts, all different.
  void labels(const char* key, std::vector<std::string>& values);

  // False only while reading a file that lacks the key. For a field that older folders do not have:
  //   if (field.has("dropout")) field("dropout", config.dropout, 0, 1);
  bool has(const char* key) const;

 private:
  friend void detail::list_config(detail::ConfigFields& fields, const detail::ListConfig& list);
  explicit ConfigSchema(detail::ConfigFields& fields) : fields_(fields) {}

  const char* claim(const char* key);
  std::size_t one_of(const char* key, std::size_t place,
                     const std::vector<std::pair<std::string, std::size_t>>& places);

  detail::ConfigFields& fields_;
  std::set<std::string> keys_;  // listed so far
};

namespace detail {

void check_listed_config(const ListConfig& list);
void save_listed_model(const std::filesystem::path& folder, const Module& model,
                       const ListConfig& list, const Tokenizer* tokenizer);
// Reads the config through `list`, and fills the model that `build` then makes.
void load_listed_model(const std::filesystem::path& folder, const ListConfig& list,
                       const std::function<const Module&(const std::optional<Tokenizer>&)>& build);

}  // namespace detail

// `config`, or an error if a field is out of range. For a model's constructor.
template <class Config>
Config checked_config(Config config, void (*list_fields)(ConfigSchema&, Config&)) {
  detail::check_listed_config([&](ConfigSchema& field) { list_fields(field, config); });
  return config;
}

// Creates the folder if need be. It replaces an earlier model's files, and refuses to replace any
// others. Only parameters are saved, so a model must be able to compute its other tensors again.
template <class Config>
void save_model(const std::filesystem::path& folder, const Module& model, Config config,
                void (*list_fields)(ConfigSchema&, Config&)) {
  detail::save_listed_model(
      folder, model, [&](ConfigSchema& field) { list_fields(field, config); }, nullptr);
}
template <class Config>
void save_model(const std::filesystem::path& folder, const Module& model, Config config,
                void (*list_fields)(ConfigSchema&, Config&), const Tokenizer& tokenizer) {
  detail::save_listed_model(
      folder, model, [&](ConfigSchema& field) { list_fields(field, config); }, &tokenizer);
}

// Makes Model(config, tokenizer) or else Model(config), and loads its weights. Meanwhile the
// initialisers of nn/init.hpp give zeros, which saves drawing numbers that the file replaces.
template <class Model, class Config>
Model load_model(const std::filesystem::path& folder, void (*list_fields)(ConfigSchema&, Config&)) {
  constexpr bool takes_tokenizer = std::is_constructible_v<Model, const Config&, const Tokenizer&>;
  constexpr bool takes_config_alone = std::is_constructible_v<Model, const Config&>;
  static_assert(takes_tokenizer || takes_config_alone,
                "load_model needs a constructor Model(config, tokenizer) or Model(config)");
  Config config{};
  std::unique_ptr<Model> model;
  detail::load_listed_model(
      folder, [&](ConfigSchema& field) { list_fields(field, config); },
      [&](const std::optional<Tokenizer>& tokenizer) -> const Module& {
        if constexpr (takes_tokenizer) {
          if (tokenizer) model = std::make_unique<Model>(config, *tokenizer);
        }
        if constexpr (takes_config_alone) {
          if (!model) model = std::make_unique<Model>(config);
        }
        if (!model) detail::fail("\"tokenizer\" is missing");
        return *model;
      });
  return std::move(*model);
}

// The tokenizer that save_model() put in the folder, for a model that does not keep its own.
Tokenizer load_model_tokenizer(const std::filesystem::path& folder);

}  // namespace heed
