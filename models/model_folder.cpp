#include "models/model_folder.hpp"

#include <algorithm>
#include <fstream>
#include <nlohmann/json.hpp>

#include "datasets/dialogue.hpp"
#include "datasets/tokenizer.hpp"
#include "nn/atomic_file.hpp"
#include "nn/safetensors.hpp"

namespace heed {
namespace detail {
namespace {

using ConfigJson = nlohmann::ordered_json;

constexpr std::size_t max_config_bytes = 1 << 16;

template <class Choice>
std::string choice_name(const Names<Choice>& names, Choice choice) {
  for (const auto& [name, value] : names) {
    if (value == choice) return name;
  }
  fail("{} is not one of a model's choices", static_cast<int>(choice));
}

// Every key of config.json with its field and the values it may have, for writing and for reading.
template <class Config, class Visitor>
void visit_config(Config& config, Visitor& visit) {
  constexpr int widest = 1 << 16, deepest = 256;
  visit("architecture", config.architecture, architecture_names());
  visit("vocab", config.vocab, end_token + 1, 1 << 24);
  visit("embedding_size", config.embedding_size, 1, widest);
  visit("encoder_layers", config.encoder_layers, 1, deepest);
  visit("decoder_layers", config.decoder_layers, 1, deepest);
  visit("dropout", config.dropout);
  visit("tie_embeddings", config.tie_embeddings);
  visit("cell", config.cell, cell_names());
  visit("hidden_size", config.hidden_size, 1, widest);
  visit("score", config.score, score_names());
  visit("merge", config.merge, merge_names());
  visit("heads", config.heads, 1, widest);
  visit("feed_forward_size", config.feed_forward_size, 1, widest);
  visit("pre_norm", config.pre_norm);
  visit("head_key_size", config.head_key_size, 0, widest);
  visit("head_value_size", config.head_value_size, 0, widest);
  visit("context", config.context, 0, max_context_turns);
}

struct ConfigWriter {
  ConfigJson json = {{"format_version", model_format_version}};

  void operator()(const char* key, int value, int /*low*/, int /*high*/) { json[key] = value; }
  void operator()(const char* key, bool value) { json[key] = value; }
  // By way of its shortest text, or 0.1F would be written as 0.10000000149011612.
  void operator()(const char* key, float value) {
    json[key] = ConfigJson::parse(fmt::format("{}", value), nullptr, false);
  }
  template <class Choice>
  void operator()(const char* key, Choice value, const Names<Choice>& names) {
    json[key] = choice_name(names, value);
  }
};

class ConfigReader {
 public:
  ConfigReader(const std::string& text, std::string origin) : origin_(std::move(origin)) {
    try {
      json_ = nlohmann::json::parse(text);
    } catch (const nlohmann::json::exception& error) {
      fail("{}: not valid JSON: {}", origin_, error.what());
    }
    if (!json_.is_object()) fail("{}: expected a JSON object", origin_);
    const nlohmann::json& version = value_of("format_version");
    if (version.is_number_unsigned() && version.get<double>() > model_format_version) {
      fail("{}: format_version {} is newer than this heed reads ({}): upgrade heed", origin_,
           version.dump(), model_format_version);
    }
    if (version != model_format_version) refuse("format_version", "1");
  }

  void operator()(const char* key, int& field, int low, int high) {
    const nlohmann::json& value = value_of(key);
    if (!value.is_number_integer() || value.get<double>() < low || value.get<double>() > high) {
      refuse(key, fmt::format("a whole number from {} to {}", low, high));
    }
    field = value.get<int>();
  }
  void operator()(const char* key, bool& field) {
    if (!value_of(key).is_boolean()) refuse(key, "true or false");
    field = value_of(key).get<bool>();
  }
  void operator()(const char* key, float& probability) {
    const nlohmann::json& value = value_of(key);
    if (!value.is_number() || value.get<double>() < 0 || value.get<double>() >= 1) {
      refuse(key, "a number from 0 to below 1");
    }
    probability = value.get<float>();
  }
  template <class Choice>
  void operator()(const char* key, Choice& field, const Names<Choice>& names) {
    std::string all;
    for (const auto& [name, choice] : names) {
      if (value_of(key) == name) {
        field = choice;
        return;
      }
      all += (all.empty() ? "one of " : ", ") + name;
    }
    refuse(key, all);
  }

  // A key that nothing read may be a misspelling, or a setting that would be silently ignored.
  void check_all_read() const {
    for (const auto& item : json_.items()) {
      if (item.key() != "tokenizer" && std::count(read_.begin(), read_.end(), item.key()) == 0) {
        fail("{}: unknown key {}", origin_, nlohmann::json(item.key()).dump());
      }
    }
  }

 private:
  const nlohmann::json& value_of(const char* key) {
    if (!json_.contains(key)) fail("{}: \"{}\" is missing", origin_, key);
    read_.emplace_back(key);
    return json_[key];
  }

  [[noreturn]] void refuse(const char* key, const std::string& expected) {
    const nlohmann::json& value = value_of(key);
    fail("{}: \"{}\" must be {}, got {}", origin_, key, expected,
         value.is_structured() ? fmt::format("an {}", value.type_name()) : value.dump());
  }

  std::string origin_;
  nlohmann::json json_;
  std::vector<std::string> read_;
};

ConfigJson config_as_json(const ModelConfig& config) {
  ConfigWriter writer;
  visit_config(config, writer);
  return writer.json;
}

std::string read_config_text(const std::filesystem::path& folder) {
  const std::filesystem::path path = folder / config_file;
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(path, error);
  if (error) {
    fail("{} is not a model folder: cannot read {}: {}", folder.string(), config_file,
         error.message());
  }
  if (size > max_config_bytes) fail("{}: larger than {} bytes", path.string(), max_config_bytes);
  std::string text(size, '\0');
  if (!std::ifstream(path, std::ios::binary).read(text.data(), static_cast<int>(size))) {
    fail("cannot read {}", path.string());
  }
  return text;
}

// Fewer than the model has, but not by a large factor.
double least_parameters(const ModelConfig& c) {
  const double width = c.embedding_size, hidden = c.hidden_size;
  const int decoder_layers = c.architecture == Architecture::pre_attention ? 1 : c.decoder_layers;
  const double layers = c.encoder_layers + decoder_layers;
  if (c.architecture != Architecture::transformer) {
    return width * c.vocab + (width + layers * hidden) * hidden / 2;
  }
  const auto all_heads = [&](double size) { return size == 0 ? width : size * c.heads; };
  const double inner = all_heads(c.head_key_size) + all_heads(c.head_value_size);
  return width * c.vocab + layers * width * (inner + c.feed_forward_size);
}

}  // namespace

const Names<Architecture>& architecture_names() {
  static const Names<Architecture> names = {{"rnn", Architecture::rnn},
                                            {"rnn-attention", Architecture::rnn_attention},
                                            {"pre-attention", Architecture::pre_attention},
                                            {"transformer", Architecture::transformer}};
  return names;
}

const Names<AttentionScore>& score_names() {
  static const Names<AttentionScore> names = {{"additive", AttentionScore::additive},
                                              {"dot", AttentionScore::dot},
                                              {"general", AttentionScore::general},
                                              {"scaled-dot", AttentionScore::scaled_dot},
                                              {"custom", AttentionScore::custom}};
  return names;
}

const Names<Merge>& merge_names() {
  static const Names<Merge> names = {
      {"concat", Merge::concat}, {"sum", Merge::sum}, {"dense", Merge::dense}};
  return names;
}

const Names<CellType>& cell_names() {
  static const Names<CellType> names = {
      {"gru", CellType::gru}, {"lstm", CellType::lstm}, {"rnn", CellType::rnn}};
  return names;
}

std::string config_to_json(const ModelConfig& config) {
  return config_as_json(config).dump(2) + "\n";
}

ModelConfig config_from_json(const std::string& text, const std::string& origin) {
  ConfigReader reader(text, origin);
  ModelConfig config;
  visit_config(config, reader);
  reader.check_all_read();
  return config;
}

void write_model_folder(const std::filesystem::path& folder, const ModelConfig& config,
                        const Tokenizer& tokenizer, const Module& model) {
  ConfigJson json = config_as_json(config);
  json["tokenizer"] = tokenizer.file_name();
  const std::string text = json.dump(2) + "\n";
  config_from_json(text, (folder / config_file).string());  // never save what would not load

  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) fail("cannot create {}: {}", folder.string(), error.message());
  // The weights are likeliest to fill the disk, and the config is what makes a folder a model.
  save_weights(model, folder / weights_file);
  write_atomically(folder / tokenizer.file_name(), tokenizer.serialize());
  write_atomically(folder / config_file, text);
}

ModelConfig read_model_config(const std::filesystem::path& folder) {
  const std::string origin = (folder / config_file).string();
  const ModelConfig config = config_from_json(read_config_text(folder), origin);

  // Sizes that are each in range can still multiply to more than memory holds.
  std::error_code error;
  const std::uintmax_t bytes = std::filesystem::file_size(folder / weights_file, error);
  if (error) fail("cannot read {}: {}", (folder / weights_file).string(), error.message());
  if (least_parameters(config) > static_cast<double>(bytes)) {
    fail("{}: its sizes need over {:.0f} parameters, but {} has only {} bytes", origin,
         least_parameters(config), weights_file, bytes);
  }
  return config;
}

Tokenizer read_model_tokenizer(const std::filesystem::path& folder) {
  const Names<const char*> files = {{"tokenizer.model", "tokenizer.model"},
                                    {"tokenizer.json", "tokenizer.json"}};
  const char* file = "";
  ConfigReader(read_config_text(folder), (folder / config_file).string())("tokenizer", file, files);
  return Tokenizer::load(folder / file);
}

}  // namespace detail

std::string to_string(Architecture architecture) {
  return detail::choice_name(detail::architecture_names(), architecture);
}
std::string to_string(AttentionScore score) {
  return detail::choice_name(detail::score_names(), score);
}
std::string to_string(Merge merge) { return detail::choice_name(detail::merge_names(), merge); }
std::string to_string(CellType cell) { return detail::choice_name(detail::cell_names(), cell); }

}  // namespace heed
