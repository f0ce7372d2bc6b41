#include "datasets/tokenizers/pipeline/parsed_file.hpp"

#include <cstddef>

#include "autograd/error.hpp"
#include "datasets/tokenizers/pipeline/section.hpp"

namespace heed::detail::pipeline {
namespace {

// Receives the parser's events, and builds the values that they describe.
class FileBuilder final : public nlohmann::json::json_sax_t {
 public:
  using Json = nlohmann::json;

  FileBuilder(ParsedFile& file, const std::string& name) : file_(file), name_(name) {}

  bool null() override { return add(nullptr); }
  bool boolean(bool value) override { return add(value); }
  bool number_integer(number_integer_t value) override { return add(value); }
  bool number_unsigned(number_unsigned_t value) override { return add(value); }
  bool number_float(number_float_t value, const string_t& /*text*/) override { return add(value); }
  bool string(string_t& value) override { return add(value); }
  bool binary(binary_t& /*value*/) override { return false; }  // JSON text has none
  bool start_object(std::size_t /*size*/) override { return open(Json::object()); }
  bool start_array(std::size_t /*size*/) override { return open(Json::array()); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }

  bool key(string_t& value) override {
    key_ = value;
    if (open_.size() == 1) in_model_ = value == "model";
    return true;
  }

  bool parse_error(std::size_t position, const std::string& /*token*/,
                   const Json::exception& /*error*/) override {
    fail("{} is damaged, or not a tokenizer: it is not valid JSON at byte {}", name_, position);
  }

 private:
  static constexpr std::size_t max_depth = 32;
  static constexpr std::size_t table_depth = 3;  // the file, its model and the table are open
  enum class Table { none, ids, merges };

  bool is_at_entry() const { return table_ != Table::none && open_.size() == table_depth; }

  Json& next_place() {
    if (open_.empty()) return file_.json;
    if (is_at_entry()) return entry_;
    return open_.back()->is_array() ? open_.back()->emplace_back() : (*open_.back())[key_];
  }

  bool add(Json value) {
    next_place() = std::move(value);
    return finish_value();
  }

  bool open(Json container) {
    if (open_.size() == max_depth) fail("{} is damaged: its JSON is nested too deeply", name_);
    if (open_.size() == table_depth - 1) {
      table_ = Table::none;
      if (in_model_ && key_ == "vocab" && container.is_object()) table_ = Table::ids;
      if (in_model_ && key_ == "merges" && container.is_array()) table_ = Table::merges;
      if (table_ == Table::ids) file_.ids.clear();  // of two equal keys, the last counts
      if (table_ == Table::merges) file_.merges.clear();
    }
    Json& place = next_place();
    place = std::move(container);
    open_.push_back(&place);
    return true;
  }

  bool close() {
    open_.pop_back();
    return finish_value();
  }

  bool finish_value() try {
    if (!is_at_entry()) return true;
    if (table_ == Table::ids) file_.ids.emplace_back(key_, read_id(entry_, "model.vocab"));
    if (table_ == Table::merges) add_merge();
    return true;
  } catch (const Error& error) {
    fail("{}: {}", name_, error.what());
  }

  // A merge is written "a b", or ["a", "b"] since tokens may hold spaces.
  void add_merge() {
    if (entry_.is_string()) {
      const auto& line = entry_.get_ref<const std::string&>();
      if (line.starts_with("#version")) return;  // the first line of a merges.txt
      const std::size_t space = line.find(' ');
      if (space != line.npos && space == line.rfind(' ')) {
        file_.merges.emplace_back(line.substr(0, space), line.substr(space + 1));
        return;
      }
    } else if (entry_.is_array() && entry_.size() == 2 && entry_[0].is_string() &&
               entry_[1].is_string()) {
      file_.merges.emplace_back(entry_[0].get<std::string>(), entry_[1].get<std::string>());
      return;
    }
    fail("model.merges has {:.100}, which is not a pair of tokens", entry_.dump());
  }

  ParsedFile& file_;
  const std::string& name_;
  std::vector<Json*> open_;  // the objects and arrays that have not ended, outermost first
  std::string key_;          // the latest
  bool in_model_ = false;
  Table table_ = Table::none;
  Json entry_;  // the table's entry that is being read
};

}  // namespace

ParsedFile parse_file(const std::string& bytes, const std::string& name) {
  ParsedFile file;
  constexpr std::size_t usual_bytes_per_token = 24;  // or more, for its id and its merge
  file.ids.reserve(bytes.size() / usual_bytes_per_token);
  file.merges.reserve(bytes.size() / usual_bytes_per_token);
  FileBuilder builder(file, name);
  nlohmann::json::sax_parse(bytes, &builder);
  return file;
}

}  // namespace heed::detail::pipeline
