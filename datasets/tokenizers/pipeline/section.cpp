#include "datasets/tokenizers/pipeline/section.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>

#include "autograd/error.hpp"
#include "datasets/tokenizers/backend.hpp"

namespace heed::detail::pipeline {
namespace {

// Each step is a pass over the text. Published tokenizers have up to six.
constexpr std::size_t max_steps = 16;

void add_steps(const nlohmann::json& object, const std::string& place, const std::string& list_key,
               std::vector<Section>& steps) {
  const Section step(object, place);
  const std::string type = step.text("type");
  if (type != "Sequence") {
    if (steps.size() == max_steps) fail("{} has more than {} steps", place, max_steps);
    steps.emplace_back(object, step.place_of(type));
    return;
  }
  step.allow({list_key});
  for (const nlohmann::json& inner : step.list(list_key)) add_steps(inner, place, list_key, steps);
}

}  // namespace

Section::Section(const nlohmann::json& object, std::string place)
    : object_(&object), place_(std::move(place)) {
  if (!object.is_object()) fail("{} must be an object", place_.empty() ? "the file" : place_);
}

void Section::allow(std::initializer_list<std::string_view> keys) const {
  for (const auto& entry : object_->items()) {
    if (entry.key() != "type" && !entry.value().is_null() &&
        std::ranges::count(keys, entry.key()) == 0) {
      fail("heed does not implement the option {:.200}", place_of(entry.key()));
    }
  }
}

void Section::refuse(const std::string& key) const {
  if (key == "type") fail("heed does not implement the step {:.200}", place_);
  fail("heed does not implement {} = {:.200}", place_of(key), at(key).dump());
}

bool Section::has(const std::string& key) const {
  return object_->contains(key) && !object_->at(key).is_null();
}

const nlohmann::json& Section::at(const std::string& key) const {
  if (!has(key)) fail("{} is missing", place_of(key));
  return object_->at(key);
}

std::string Section::text(const std::string& key) const {
  if (!at(key).is_string()) fail("{} must be a string", place_of(key));
  return at(key).get<std::string>();
}

std::string Section::text(const std::string& key, const std::string& otherwise) const {
  return has(key) ? text(key) : otherwise;
}

bool Section::flag(const std::string& key, bool otherwise) const {
  if (!has(key)) return otherwise;
  if (!at(key).is_boolean()) fail("{} must be true or false", place_of(key));
  return at(key).get<bool>();
}

int Section::id(const std::string& key) const { return read_id(at(key), place_of(key)); }

const nlohmann::json& Section::list(const std::string& key) const {
  if (!at(key).is_array()) fail("{} must be a list", place_of(key));
  return at(key);
}

Section Section::section(const std::string& key) const { return {at(key), place_of(key)}; }

std::vector<Section> Section::steps(const std::string& key, const std::string& list_key) const {
  std::vector<Section> found;
  if (has(key)) add_steps(at(key), place_of(key), list_key, found);
  return found;
}

std::string Section::place_of(const std::string& key) const {
  return place_.empty() ? key : fmt::format("{}.{}", place_, key);
}

int read_id(const nlohmann::json& value, std::string_view place) {
  if (!value.is_number_unsigned() || value.get<double>() >= max_tokenizer_size) {
    fail("{}: expected a whole number from 0 to {}, got {:.40}", place, max_tokenizer_size - 1,
         value.dump());
  }
  return value.get<int>();
}

}  // namespace heed::detail::pipeline
