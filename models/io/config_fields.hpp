#pragma once

#include <algorithm>
#include <memory>
#include <string>
#include <utility>
#include <vector>

namespace heed::detail {

template <class Choice>
using Names = std::vector<std::pair<std::string, Choice>>;

// The newest format. A config is written with the oldest that has all its keys.
inline constexpr int model_format_version = 2;

// A model's config.json. Each config has one function that lists its fields with the values that
// they may have, and that one list serves to write them, to read them and to check them:
//
//   void list_fields(ConfigFields& field, MyConfig& config) {
//     field.architecture("mine");
//     field("layers", config.layers, 1, 64);
//   }
class ConfigFields {
 public:
  ConfigFields();  // to write
  // To read. `origin` is the file that errors name.
  ConfigFields(const std::string& text, const std::string& origin);
  ~ConfigFields();

  void architecture(const std::string& name);
  void operator()(const char* key, int& field, int low, int high);
  void operator()(const char* key, std::vector<int>& field, int low, int high);
  void operator()(const char* key, float& field, float low, float below);
  void operator()(const char* key, bool& field);
  void operator()(const char* key, std::string& field);
  void operator()(const char* key, std::vector<std::string>& labels);  // 1 or more, all different

  template <class Choice>
  void operator()(const char* key, Choice& field, const Names<Choice>& names) {
    std::vector<std::string> words(names.size());
    std::ranges::transform(names, words.begin(), [](const auto& name) { return name.first; });
    const auto current =
        std::ranges::find(names, field, [](const auto& name) { return name.second; });
    field = names[one_of(key, words, current - names.begin())].second;
  }

  // Whether to list a key that came with format `version`: when reading, if the file has it, and
  // when writing, if it is `needed` because it differs from its default.
  bool added_in(int version, const char* key, bool needed);

  bool has(const char* key) const;
  std::string text() const;
  // A key that nothing read may be a misspelling, or a setting that would be silently ignored.
  void check_all_read() const;

 private:
  std::size_t one_of(const char* key, const std::vector<std::string>& words, std::size_t current);

  struct State;
  std::unique_ptr<State> state_;
};

template <class Config>
using FieldList = void (*)(ConfigFields&, Config&);

// `config`, or an error if a field is out of range.
template <class Config>
Config checked(Config config, FieldList<Config> list_fields) {
  ConfigFields writer;
  list_fields(writer, config);
  return config;
}

// Far above real use, so that a mistyped size is refused before memory runs out.
inline constexpr int max_layer_size = 8192, max_layer_count = 128;

}  // namespace heed::detail
