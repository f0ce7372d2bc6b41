// Llama, Mistral, Qwen2 and Qwen3 in Hugging Face's folders. llama.cpp has the model itself.

#include <algorithm>
#include <climits>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "models/pretrained/causal_folder.hpp"
#include "models/pretrained/families.hpp"
#include "models/pretrained/llama.hpp"

namespace heed {
namespace detail {
namespace {

using Variant = LlamaConfig::Variant;

// A variant's names in `transformers`, and its defaults there for keys that a file lacks.
struct LlamaVariant {
  Variant variant;
  const char* model_type;
  const char* python_class;
  int vocab_size, feed_forward_size, key_value_heads, head_size, context;
};
constexpr LlamaVariant llama_variants[] = {
    {Variant::llama, "llama", "LlamaForCausalLM", 32000, 11008, 0, 0, 2048},
    {Variant::mistral, "mistral", "MistralForCausalLM", 32000, 14336, 8, 0, 131072},
    {Variant::qwen2, "qwen2", "Qwen2ForCausalLM", 151936, 22016, 32, 0, 32768},
    {Variant::qwen3, "qwen3", "Qwen3ForCausalLM", 151936, 22016, 32, 128, 32768},
};
constexpr float max_rope_base = 1e12F;

bool is_qwen(Variant variant) { return variant == Variant::qwen2 || variant == Variant::qwen3; }
bool may_have_bias(Variant variant) {
  return variant == Variant::llama || variant == Variant::qwen3;
}

LlamaConfig with_llama_sizes(LlamaConfig c) {
  const RangeCheck check{"Llama"};
  check("variant", static_cast<int>(c.variant), 0, static_cast<int>(Variant::qwen3));
  check("vocab_size", c.vocab_size, 1, max_causal_vocab);
  check("size", c.size, 1, max_layer_size);
  check("layers", c.layers, 1, max_layer_count);
  check("heads", c.heads, 1, 256);
  // `transformers` asks this of a Llama even if it has a head size of its own.
  if (c.size % c.heads != 0 && (c.head_size == 0 || c.variant == Variant::llama)) {
    fail("Llama: a size of {} does not divide into {} heads", c.size, c.heads);
  }
  if (c.key_value_heads == 0) c.key_value_heads = c.heads;
  if (c.head_size == 0) c.head_size = c.size / c.heads;
  if (c.feed_forward_size == 0) c.feed_forward_size = (8 * c.size + 95) / 96 * 32;

  if (c.key_value_heads < 0 || c.heads % c.key_value_heads != 0) {
    fail("Llama: {} heads cannot share {} key/value heads equally", c.heads, c.key_value_heads);
  }
  check("head_size", c.head_size, 1, 1024);
  if (c.head_size % 2 != 0) {
    fail("Llama: rotary positions need an even head size, got {}", c.head_size);
  }
  check("feed_forward_size", c.feed_forward_size, 1, 8 * max_layer_size);
  check("context", c.context, 1, max_causal_context);
  check("rope_base", c.rope_base, 1.0F, max_rope_base);
  check("norm_epsilon", c.norm_epsilon, 0.0F, 1.0F);
  check("dropout", c.dropout, 0.0F, 1.0F);
  check("attention_dropout", c.attention_dropout, 0.0F, 1.0F);
  check("window", c.window, 0, max_causal_context);
  check("first_window_layer", c.first_window_layer, 0, c.layers);

  // No folder could describe these.
  if (c.attention_bias && !may_have_bias(c.variant)) {
    fail("Llama: attention_bias is only for the variants llama and qwen3");
  }
  if (c.window != 0 && c.variant == Variant::llama) {
    fail("Llama: a window is only for the variants mistral, qwen2 and qwen3");
  }
  if (c.first_window_layer != 0 && !is_qwen(c.variant)) {
    fail("Llama: first_window_layer is only for the variants qwen2 and qwen3");
  }
  return c;
}

// Version 5 of `transformers` writes the base inside rope_parameters. Earlier ones write it at the
// top, and call that object rope_scaling, which takes precedence.
float read_rope_base(const PretrainedConfig& file) {
  const std::string rope = file.keys("rope_scaling").empty() ? "rope_parameters" : "rope_scaling";
  file.only(rope + "/rope_type", R"(["default"])");
  file.only(rope + "/type", R"(["default"])");
  file.only(rope + "/partial_rotary_factor", "[1]");
  file.only("partial_rotary_factor", "[1]");
  file.only("rope_interleaved", "[false]");
  for (const std::string& key : file.keys(rope)) {
    if (key != "rope_type" && key != "type" && key != "rope_theta" &&
        key != "partial_rotary_factor") {
      file.refuse(fmt::format("{} has {}, which heed does not implement", rope, key));
    }
  }
  return file.number(rope + "/rope_theta", file.number("rope_theta", 10000, 1, max_rope_base), 1,
                     max_rope_base);
}

// Mistral has a window unless it is null. Qwen has one only with use_sliding_window, in the layers
// that layer_types marks or else in those from max_window_layers on.
void read_window(const PretrainedConfig& file, LlamaConfig& c) {
  if (c.variant == Variant::llama) {
    file.only("sliding_window", "[]");
  } else if (!file.is_null("sliding_window") &&
             (c.variant == Variant::mistral || file.flag("use_sliding_window", false))) {
    c.window = file.integer("sliding_window", 4096, 1, max_causal_context);
  }
  if (!is_qwen(c.variant)) return file.only("layer_types", "[]");

  int first = c.window == 0 ? c.layers : file.integer("max_window_layers", 28, 0, INT_MAX);
  if (file.has("layer_types")) {
    const std::vector<std::string> types = file.texts("layer_types");
    first = static_cast<int>(std::ranges::count(types, "full_attention"));
    std::vector<std::string> expected(c.layers, "sliding_attention");
    std::fill_n(expected.begin(), c.window == 0 ? c.layers : std::min(first, c.layers),
                "full_attention");
    if (types != expected) {
      file.refuse(
          "layer_types must have one entry for each layer: full_attention and then, if there is a "
          "sliding window, sliding_attention");
    }
  }
  if (first >= c.layers) c.window = 0;
  if (c.window != 0) c.first_window_layer = first;
}

nlohmann::ordered_json llama_json(const Llama& model) {
  const LlamaConfig& c = model.config();
  const LlamaVariant& names = *std::ranges::find(llama_variants, c.variant, &LlamaVariant::variant);
  nlohmann::ordered_json json = start_config(names.model_type, names.python_class, model.token_ids);
  json["vocab_size"] = c.vocab_size;
  json["hidden_size"] = c.size;
  json["num_hidden_layers"] = c.layers;
  json["num_attention_heads"] = c.heads;
  json["num_key_value_heads"] = c.key_value_heads;
  json["head_dim"] = c.head_size;
  json["intermediate_size"] = c.feed_forward_size;
  json["hidden_act"] = "silu";
  json["max_position_embeddings"] = c.context;
  json["rope_theta"] = json_number(c.rope_base);  // where every version of `transformers` reads it
  json["rms_norm_eps"] = json_number(c.norm_epsilon);
  json["tie_word_embeddings"] = c.tie_embeddings;
  json["attention_dropout"] = json_number(c.attention_dropout);
  if (c.dropout != 0) json["heed_dropout"] = json_number(c.dropout);
  if (may_have_bias(c.variant)) json["attention_bias"] = c.attention_bias;
  if (c.variant != Variant::llama) json["sliding_window"] = nullptr;
  if (c.window != 0) json["sliding_window"] = c.window;
  if (is_qwen(c.variant)) {
    json["use_sliding_window"] = c.window != 0;
    json["max_window_layers"] = c.first_window_layer;
  }
  return json;
}

}  // namespace

LlamaConfig completed(LlamaConfig config) {
  check_weights_fit_memory(parameter_count(config));
  return with_llama_sizes(config);
}

std::int64_t parameter_count(const LlamaConfig& config) {
  const LlamaConfig c = with_llama_sizes(config);
  const std::int64_t size = c.size;
  const int queries = c.heads * c.head_size, keys = c.key_value_heads * c.head_size;
  std::int64_t block = 2 * size * (queries + keys) + 3 * size * c.feed_forward_size + 2 * size;
  if (c.attention_bias || c.variant == Variant::qwen2) block += queries + 2 * keys;
  if (c.attention_bias) block += size;
  if (c.variant == Variant::qwen3) block += 2 * c.head_size;
  return (c.tie_embeddings ? 1 : 2) * size * c.vocab_size + c.layers * block + size;
}

Blueprint read_llama(const PretrainedConfig& file) {
  const std::string type = file.text("model_type");
  const LlamaVariant& usual = *std::ranges::find(llama_variants, type, &LlamaVariant::model_type);
  refuse_other_masks(file);
  file.only("hidden_act", R"(["silu", "swish"])");
  file.only("mlp_bias", "[false]");
  // For these two, null means a size that follows from the others.
  const auto size_or_null = [&](const char* key, int otherwise, int high) {
    return file.is_null(key) ? 0 : file.integer(key, otherwise, 1, high);
  };

  LlamaConfig c{
      .vocab_size = file.integer("vocab_size", usual.vocab_size, 1, max_causal_vocab),
      .size = file.integer("hidden_size", 4096, 1, max_layer_size),
      .layers = file.integer("num_hidden_layers", 32, 1, max_layer_count),
      .heads = file.integer("num_attention_heads", 32, 1, 256),
      .key_value_heads = size_or_null("num_key_value_heads", usual.key_value_heads, 256),
      .head_size = size_or_null("head_dim", usual.head_size, 1024),
      .feed_forward_size =
          file.integer("intermediate_size", usual.feed_forward_size, 1, 8 * max_layer_size),
      .context = file.integer("max_position_embeddings", usual.context, 1, max_causal_context),
      .rope_base = read_rope_base(file),
      .norm_epsilon = file.number("rms_norm_eps", 1e-6F, 0, 1),
      .tie_embeddings = file.flag("tie_word_embeddings", false),
      .dropout = file.number("heed_dropout", 0, 0, 1),
      .attention_dropout = file.number("attention_dropout", 0, 0, 1),
      .variant = usual.variant,
      .attention_bias = may_have_bias(usual.variant) && file.flag("attention_bias", false)};
  read_window(file, c);
  return causal_blueprint<Llama>(
      file, c, parameter_count,
      is_qwen(c.variant) ? CausalModel::TokenIds{} : CausalModel::TokenIds{1, {2}});
}

// A model that was saved without its output layer has no "model." before its names. Early
// checkpoints also store the rotary frequencies, which follow from the config.
WeightName rename_llama(const std::string& stored) {
  if (stored.ends_with("rotary_emb.inv_freq")) return {};
  if (stored.starts_with("model.") || stored.starts_with("lm_head.")) return {stored};
  return {"model." + stored};
}

std::string config_text(const Llama& model) { return llama_json(model).dump(2) + "\n"; }

}  // namespace detail

void Llama::save(const std::filesystem::path& folder) const {
  detail::write_causal_folder(folder, detail::llama_json(*this), *this, detail::rename_llama);
}

}  // namespace heed
