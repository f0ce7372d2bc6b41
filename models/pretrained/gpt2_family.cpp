// GPT-2 in Hugging Face's folders. gpt2.cpp has the model itself.

#include <nlohmann/json.hpp>
#include <string>

#include "models/pretrained/causal_folder.hpp"
#include "models/pretrained/families.hpp"
#include "models/pretrained/gpt2.hpp"

namespace heed {
namespace detail {
namespace {

Gpt2Config with_gpt2_sizes(Gpt2Config c) {
  const RangeCheck check{"Gpt2"};
  check("vocab_size", c.vocab_size, 1, max_causal_vocab);
  check("size", c.size, 1, max_layer_size);
  check("layers", c.layers, 1, max_layer_count);
  check("heads", c.heads, 1, 256);
  if (c.size % c.heads != 0) {
    fail("Gpt2: a size of {} does not divide into {} heads", c.size, c.heads);
  }
  if (c.feed_forward_size == 0) c.feed_forward_size = 4 * c.size;
  check("feed_forward_size", c.feed_forward_size, 1, 8 * max_layer_size);
  check("context", c.context, 1, max_causal_context);
  check("norm_epsilon", c.norm_epsilon, 0.0F, 1.0F);
  check("dropout", c.dropout, 0.0F, 1.0F);
  check("attention_dropout", c.attention_dropout, 0.0F, 1.0F);
  check("embedding_dropout", c.embedding_dropout, 0.0F, 1.0F);
  return c;
}

nlohmann::ordered_json gpt2_json(const Gpt2& model) {
  const Gpt2Config& c = model.config();
  nlohmann::ordered_json json = start_config("gpt2", "GPT2LMHeadModel", model.token_ids);
  json["vocab_size"] = c.vocab_size;
  json["n_embd"] = c.size;
  json["n_layer"] = c.layers;
  json["n_head"] = c.heads;
  json["n_inner"] = c.feed_forward_size;
  json["activation_function"] = "gelu_new";
  json["n_positions"] = c.context;
  json["layer_norm_epsilon"] = json_number(c.norm_epsilon);
  json["tie_word_embeddings"] = c.tie_embeddings;
  json["resid_pdrop"] = json_number(c.dropout);
  json["attn_pdrop"] = json_number(c.attention_dropout);
  json["embd_pdrop"] = json_number(c.embedding_dropout);
  return json;
}

}  // namespace

Gpt2Config completed(Gpt2Config config) {
  check_weights_fit_memory(parameter_count(config));
  return with_gpt2_sizes(config);
}

std::int64_t parameter_count(const Gpt2Config& config) {
  const Gpt2Config c = with_gpt2_sizes(config);
  const std::int64_t size = c.size, hidden = c.feed_forward_size, norm = 2 * size;
  const std::int64_t attention = 4 * (size + 1) * size;
  const std::int64_t feed_forward = (size + 1) * hidden + (hidden + 1) * size;
  return ((c.tie_embeddings ? 1 : 2) * c.vocab_size + c.context) * size +
         c.layers * (attention + feed_forward + 2 * norm) + norm;
}

// reorder_and_upcast_attn is not read, as it changes nothing in float32.
Blueprint read_gpt2(const PretrainedConfig& file) {
  refuse_other_masks(file);
  file.only("activation_function", tanh_gelu_names);
  if (!file.flag("scale_attn_weights", true)) {
    file.refuse("scale_attn_weights is false, which heed does not implement");
  }
  file.only("scale_attn_by_inverse_layer_idx", "[false]");
  file.only("sliding_window", "[]");

  const Gpt2Config c{.vocab_size = file.integer("vocab_size", 50257, 1, max_causal_vocab),
                     .size = file.integer("n_embd", 768, 1, max_layer_size),
                     .layers = file.integer("n_layer", 12, 1, max_layer_count),
                     .heads = file.integer("n_head", 12, 1, 256),
                     .feed_forward_size = file.integer("n_inner", 0, 1, 8 * max_layer_size),
                     .context = file.integer("n_positions", 1024, 1, max_causal_context),
                     .norm_epsilon = file.number("layer_norm_epsilon", 1e-5F, 0, 1),
                     .tie_embeddings = file.flag("tie_word_embeddings", true),
                     .dropout = file.number("resid_pdrop", 0.1F, 0, 1),
                     .attention_dropout = file.number("attn_pdrop", 0.1F, 0, 1),
                     .embedding_dropout = file.number("embd_pdrop", 0.1F, 0, 1)};
  file.must_repeat("hidden_size", "n_embd", c.size);
  file.must_repeat("num_hidden_layers", "n_layer", c.layers);
  file.must_repeat("num_attention_heads", "n_head", c.heads);
  file.must_repeat("max_position_embeddings", "n_positions", c.context);
  return causal_blueprint<Gpt2>(file, c, parameter_count, {50256, {50256}});
}

// The first checkpoints have no "transformer." before their names, and store each layer's causal
// mask. The blocks' matrices are [inputs, outputs]. Only a name can tell that, as some are square.
WeightName rename_gpt2(const std::string& stored) {
  if (stored.ends_with(".attn.bias") || stored.ends_with(".attn.masked_bias")) return {};
  const bool whole = stored.starts_with("transformer.") || stored.starts_with("lm_head.");
  // A few of the final features are hundreds of times the others, so the table that scores them
  // loses too much in int8. The table of positions is small.
  Precision lowest = Precision::int8;
  if (stored.ends_with("wte.weight") || stored == "lm_head.weight") lowest = Precision::bfloat16;
  if (stored.ends_with("wpe.weight")) lowest = Precision::float32;
  return {.parameter = whole ? stored : "transformer." + stored,
          .transposed = stored.ends_with(".c_attn.weight") || stored.ends_with(".c_proj.weight") ||
                        stored.ends_with(".c_fc.weight"),
          .lowest = lowest};
}

std::string config_text(const Gpt2& model) { return gpt2_json(model).dump(2) + "\n"; }

}  // namespace detail

void Gpt2::save(const std::filesystem::path& folder) const {
  detail::write_causal_folder(folder, detail::gpt2_json(*this), *this, detail::rename_gpt2);
}

}  // namespace heed
