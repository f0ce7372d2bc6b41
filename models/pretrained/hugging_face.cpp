#include "models/pretrained/hugging_face.hpp"

#include <algorithm>
#include <climits>
#include <nlohmann/json.hpp>
#include <set>

#include "datasets/dialogue.hpp"
#include "datasets/text/byte_stream.hpp"
#include "models/io/folder_checks.hpp"
#include "models/io/model_folder.hpp"

namespace heed::detail {
namespace {

// A key that a file may lack is read only if it is there, and keeps the default of `transformers`.
void list_t5_fields(ConfigFields& field, TranslatorConfig& config, bool writing) {
  const auto optional = [&](const char* key, auto& value, const auto&... range) {
    if (writing || field.has(key)) field(key, value, range...);
  };
  const auto fixed = [&](const char* key, int value) {
    optional(key, value, int{value}, int{value});
  };

  field("vocab_size", config.vocab_size, 4, 1'000'000);
  field("d_model", config.embedding_size, 1, max_layer_size);
  field("d_kv", config.head_key_size, 1, 1024);
  field("d_ff", config.feed_forward_size, 1, 8 * max_layer_size);
  field("num_heads", config.heads, 1, 256);
  field("num_layers", config.encoder_layers, 1, max_layer_count);
  if (!writing) config.decoder_layers = config.encoder_layers;
  optional("num_decoder_layers", config.decoder_layers, 1, max_layer_count);
  optional("dropout_rate", config.dropout, 0.0F, 1.0F);
  optional("layer_norm_epsilon", config.t5.epsilon, 0.0F, 1.0F);
  optional("relative_attention_num_buckets", config.t5.buckets, 4, 65536);
  optional("relative_attention_max_distance", config.t5.max_distance, 1, 1'000'000);
  optional("feed_forward_proj", config.t5.gated,
           Names<bool>{{"relu", false}, {"gated-gelu", true}});
  optional("tie_word_embeddings", config.tie_embeddings);
  fixed("pad_token_id", pad_token);
  fixed("eos_token_id", t5_tokens.end);
  fixed("decoder_start_token_id", t5_tokens.start);

  optional("heed_prefix", config.prefix);
  optional("heed_context", config.context, 0, max_context_turns);
  list_length_limit(field, config, "heed_length_ratio", "heed_length_margin");
}

// In `transformers` these keys override the ones above. Usually they only repeat them.
void refuse_overrides(ConfigFields& field, const TranslatorConfig& config,
                      const std::string& origin) {
  const auto must_agree = [&](const char* key, const char* with, auto value, const auto&... range) {
    if (!field.has(key)) return;
    auto given = value;
    field(key, given, range...);
    if (given != value) fail("{}: {} is {}, which contradicts {}", origin, key, given, with);
  };
  must_agree("hidden_size", "d_model", config.embedding_size, 0, INT_MAX);
  must_agree("head_dim", "d_kv", config.head_key_size, 0, INT_MAX);
  must_agree("num_attention_heads", "num_heads", config.heads, 0, INT_MAX);
  must_agree("num_hidden_layers", "num_layers", config.encoder_layers, 0, INT_MAX);
  must_agree("is_gated_act", "feed_forward_proj", config.t5.gated);
  must_agree("is_encoder_decoder", "model_type", true);

  if (!field.has("dense_act_fn")) return;
  // All are names of gelu_tanh. Their "gelu" is the exact function, which differs.
  const std::set<std::string> tanh_gelu = {"gelu_new", "gelu_pytorch_tanh", "gelu_python_tanh",
                                           "gelu_fast", "gelu_accurate"};
  std::string activation;
  field("dense_act_fn", activation);
  if (config.t5.gated ? !tanh_gelu.contains(activation) : activation != "relu") {
    fail("{}: dense_act_fn is {}, but with this feed_forward_proj heed computes only {}", origin,
         activation, config.t5.gated ? "gelu_new" : "relu");
  }
}

// The first T5 ties its output matrix to the embeddings and scales its outputs; T5 1.1 does
// neither. Before version 5, `transformers` says which in tie_word_embeddings. From version 5 that
// key is always true: scale_decoder_outputs decides the scale, and the matrix is tied if the file
// has none.
void read_output_layer(const std::filesystem::path& folder, ConfigFields& field,
                       TranslatorConfig& config) {
  const std::string origin = (folder / config_file).string();
  bool scaled = config.tie_embeddings;
  if (field.has("scale_decoder_outputs")) field("scale_decoder_outputs", scaled);
  if (!config.tie_embeddings) {
    const std::set<std::string> names = read_weights_header(folder / weights_file).names;
    if (!names.empty() && !names.contains("lm_head.weight")) {
      fail("{}: tie_word_embeddings is false, but {} has no lm_head.weight", origin, weights_file);
    }
    if (scaled) {
      fail("{}: scale_decoder_outputs is true, which contradicts tie_word_embeddings", origin);
    }
  }
  config.tie_embeddings = scaled;
}

// They would be cut into pieces when read, and lost when written. Releases of `transformers` have
// listed them in three places.
void refuse_added_tokens(const std::filesystem::path& folder) {
  const auto refuse_in = [&](const char* file, const char* key) {
    const std::filesystem::path path = folder / file;
    if (std::error_code error; !std::filesystem::exists(path, error)) return;
    // Only the list is kept, as tokenizer.json also has the whole vocabulary.
    const auto wanted = [&](int depth, nlohmann::json::parse_event_t event, nlohmann::json& value) {
      if (depth > 16) fail("{}: nested too deeply", path.string());
      return key == nullptr || depth != 1 || event != nlohmann::json::parse_event_t::key ||
             value == key;
    };
    const auto json = nlohmann::json::parse(read_bytes(path, 64 << 20), wanted, false);
    if (!json.is_object()) {
      if (key != nullptr) return;  // heed needs nothing else from these two files
      fail("{}: expected a JSON object", path.string());
    }
    const nlohmann::json list = key == nullptr ? json : json.value(key, nlohmann::json());
    for (const auto& token : list.items()) {
      const nlohmann::json& entry = token.value();
      const bool has_content = entry.contains("content") && entry["content"].is_string();
      const std::string name = has_content ? entry["content"].get<std::string>() : token.key();
      if (!name.starts_with("<extra_id_") && name != "<pad>" && name != "</s>" && name != "<unk>") {
        fail("{} adds the token {}, and heed reads only T5's own", path.string(), name);
      }
    }
  };
  refuse_in("added_tokens.json", nullptr);
  refuse_in("tokenizer_config.json", "added_tokens_decoder");
  refuse_in("tokenizer.json", "added_tokens");
}

}  // namespace

TranslatorFiles read_t5_files(const std::filesystem::path& folder, ConfigFields& reader) {
  const std::string origin = (folder / config_file).string();
  std::string type;
  reader("model_type", type);
  if (type != "t5") {
    fail("{} holds a {} model; of Hugging Face's architectures, heed reads only t5",
         folder.string(), type);
  }
  if (reader.has("auto_map")) fail("{}: auto_map names Python code, which heed cannot run", origin);
  if (reader.has("quantization_config")) {
    fail("{} has a quantization_config, and heed does not read quantized weights", origin);
  }
  refuse_added_tokens(folder);
  TranslatorConfig config{.architecture = Architecture::t5, .dropout = 0.1F};
  list_t5_fields(reader, config, false);
  refuse_overrides(reader, config, origin);
  read_output_layer(folder, reader, config);

  constexpr const char* tokenizer_file = "spiece.model";
  refuse_lfs_pointer(folder / tokenizer_file);
  const Tokenizer tokenizer = Tokenizer::load_t5(folder / tokenizer_file, config.vocab_size);
  check_tokenizer_belongs(folder, tokenizer_file, tokenizer);
  return {config, tokenizer};
}

void load_t5_weights(const Module& model, const std::filesystem::path& path) {
  TensorFile file = load_tensors(path);
  check_none_skipped(model, file, path.string());
  std::vector<NamedTensor>& tensors = file.tensors;
  // The first checkpoints carry a position bias for cross-attention, which T5 never uses.
  std::erase_if(tensors, [](const NamedTensor& entry) {
    return entry.name.ends_with("EncDecAttention.relative_attention_bias.weight");
  });
  for (NamedTensor& entry : tensors) {
    if (entry.name.ends_with("coder.embed_tokens.weight")) entry.name = "shared.weight";
  }
  // The embeddings stand in for a missing output matrix, where read_output_layer() allowed that.
  const auto shared = std::ranges::find(tensors, "shared.weight", &NamedTensor::name);
  if (shared != tensors.end() &&
      std::ranges::count(tensors, "lm_head.weight", &NamedTensor::name) == 0) {
    tensors.push_back({"lm_head.weight", shared->tensor});
  }
  assign_weights(model, tensors, path.string());
}

void save_t5(const std::filesystem::path& folder, TranslatorConfig config,
             const Tokenizer& tokenizer, const Module& model) {
  ConfigFields writer;
  std::string type = "t5";
  std::vector<std::string> classes = {"T5ForConditionalGeneration"};
  writer("model_type", type);
  writer("architectures", classes);
  list_t5_fields(writer, config, true);
  write_model_folder(folder, writer, &tokenizer, model);
}

}  // namespace heed::detail
