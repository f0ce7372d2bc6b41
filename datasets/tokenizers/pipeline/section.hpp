#pragma once

#include <initializer_list>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace heed::detail::pipeline {

// One object of a tokenizer.json, which must outlive it. A key whose value is null counts as
// missing. Errors name the place, as in "pre_tokenizer.Split.behavior must be a string".
class Section {
 public:
  Section(const nlohmann::json& object, std::string place);

  // Refuses every key but these and "type".
  void allow(std::initializer_list<std::string_view> keys) const;
  [[noreturn]] void refuse(const std::string& key) const;  // its value is one that heed lacks

  bool has(const std::string& key) const;
  std::string text(const std::string& key) const;
  std::string text(const std::string& key, const std::string& otherwise) const;
  bool flag(const std::string& key, bool otherwise) const;
  int id(const std::string& key) const;
  const nlohmann::json& list(const std::string& key) const;
  Section section(const std::string& key) const;
  // The step under `key`, or the steps of a Sequence, which lists them under `list_key`.
  std::vector<Section> steps(const std::string& key, const std::string& list_key) const;

  const nlohmann::json& json() const { return *object_; }
  std::string place_of(const std::string& key) const;

 private:
  const nlohmann::json& at(const std::string& key) const;

  const nlohmann::json* object_;
  std::string place_;
};

// A token's id, which is below max_tokenizer_size.
int read_id(const nlohmann::json& value, std::string_view place);

}  // namespace heed::detail::pipeline
