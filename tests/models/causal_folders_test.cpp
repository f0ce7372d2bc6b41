// Reading and writing the folders of causal models: configs, weights' names and shards.

#include <filesystem>
#include <functional>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "models/io/config_fields.hpp"
#include "models/pretrained/gpt2.hpp"
#include "models/pretrained/llama.hpp"
#include "models/translation/translator.hpp"
#include "nn/io/safetensors.hpp"
#include "tests/support/temporary_folder.hpp"
#include "tests/support/tensors.hpp"

using namespace heed;
using namespace heed::testing;

namespace {

Tensor logits_from(const std::filesystem::path& folder) {
  return load_causal_model(folder)->logits(Ids({{3, 0, 7, 7, 10, 1, 0, 5, 2}}));
}

// A copy of one of the tiny models, to alter.
class CausalCopy : public TemporaryFolder {
 public:
  // A null in `change` removes its key.
  explicit CausalCopy(const std::string& name, const char* change = "{}") {
    std::filesystem::copy(HEED_FIXTURES "/causal/" + name, path());
    edit("config.json", [&](auto& json) { json.merge_patch(nlohmann::json::parse(change)); });
  }

  std::filesystem::path path() const { return *this / ""; }
  Tensor logits() const { return logits_from(path()); }

  void edit(const char* file, const std::function<void(nlohmann::json&)>& change) const {
    auto json = nlohmann::json::parse(contents_of(*this / file));
    change(json);
    write(file, json.dump());
  }

  void edit_weights(const std::function<void(std::vector<NamedTensor>&)>& change) const {
    std::vector<NamedTensor> weights = load_tensors(*this / "model.safetensors").tensors;
    change(weights);
    save_tensors(*this / "model.safetensors", weights);
  }
};

NamedTensor& weight_called(std::vector<NamedTensor>& weights, const std::string& name) {
  const auto found = std::ranges::find(weights, name, &NamedTensor::name);
  REQUIRE(found != weights.end());
  return *found;
}

}  // namespace

TEST_CASE("a causal model is saved with the names, layout and config that transformers saves") {
  const std::string name =
      GENERATE("llama", "llama-sharded", "mistral", "qwen2", "qwen3", "gpt2", "gpt2-untied");
  CAPTURE(name);
  const CausalCopy original(name);
  const auto model = load_causal_model(original.path());
  const TemporaryFolder folder;
  model->save(folder / "new");
  CHECK(agree(logits_from(folder / "new"), original.logits(), 0));

  const auto theirs = nlohmann::json::parse(contents_of(original / "config.json"));
  const auto ours = nlohmann::json::parse(contents_of(folder / "new/config.json"));
  for (const auto& item : ours.items()) {
    CAPTURE(item.key());
    // These may say the same thing in another way.
    if (item.key() == "dtype" || item.key() == "max_window_layers") continue;
    if (!theirs.value(item.key(), nlohmann::json()).is_null()) {
      CHECK(item.value() == theirs[item.key()]);
    }
  }
  if (name == "llama-sharded" || name == "gpt2") return;  // which are stored in other ways
  const TensorFile stored = load_tensors(original / "model.safetensors");
  const TensorFile saved = load_tensors(folder / "new/model.safetensors");
  CHECK(saved.tensors.size() == stored.tensors.size());
  for (const auto& [part, weight] : stored.tensors) CHECK(agree(saved.at(part), weight, 0));
}

TEST_CASE("a new causal model keeps its whole config and its token ids through a save") {
  const TemporaryFolder folder;
  Llama llama({.vocab_size = 7,
               .size = 8,
               .layers = 2,
               .rope_base = 1e6F,
               .dropout = 0.1F,
               .variant = LlamaConfig::Variant::qwen3,
               .window = 2});
  llama.token_ids = {.end = {0, 3}, .pad = 0};
  llama.save(folder / "");
  const auto loaded = load_causal_model(folder / "");
  CHECK(detail::config_text(dynamic_cast<const Llama&>(*loaded)) == detail::config_text(llama));
  CHECK(!loaded->token_ids.start);
  CHECK(loaded->token_ids.end == std::vector{0, 3});
  CHECK(dynamic_cast<const Llama&>(*loaded).config().dropout == 0.1F);

  const CausalCopy usual("llama", R"({"eos_token_id": null, "pad_token_id": -1})");
  CHECK(load_causal_model(usual.path())->token_ids.end == std::vector{2});
  CHECK(!load_causal_model(usual.path())->token_ids.pad);
}

TEST_CASE("rope_theta is read at the top of a config, and inside rope_parameters") {
  const Tensor inside = CausalCopy("llama").logits();
  const auto same = [&](const char* change) {
    return static_cast<bool>(agree(CausalCopy("llama", change).logits(), inside, 0));
  };
  CHECK(same(R"({"rope_parameters": null, "rope_theta": 50})"));
  CHECK(same(R"({"rope_parameters": {"rope_theta": null}, "rope_theta": 50})"));
  CHECK(same(R"({"rope_theta": 7})"));  // the inner one wins
  CHECK(!same(R"({"rope_parameters": null})"));
}

TEST_CASE("a sliding window is read as each family writes it") {
  const auto window_of = [](const CausalCopy& folder) {
    const auto model = load_causal_model(folder.path());
    const LlamaConfig& config = dynamic_cast<const Llama&>(*model).config();
    return std::vector{config.window, config.first_window_layer};
  };
  CHECK(window_of(CausalCopy("qwen2", R"({"layer_types": null})")) == std::vector{3, 1});
  CHECK(window_of(CausalCopy("qwen2", R"({"max_window_layers": 0})")) == std::vector{3, 1});
  CHECK(window_of(CausalCopy("qwen2", R"({"layer_types": null, "use_sliding_window": false})")) ==
        std::vector{0, 0});
  const CausalCopy mistral("mistral", R"({"sliding_window": null})");
  CHECK(window_of(mistral) == std::vector{4096, 0});
  mistral.edit("config.json", [](nlohmann::json& json) { json["sliding_window"] = nullptr; });
  CHECK(window_of(mistral) == std::vector{0, 0});
  CHECK(!agree(mistral.logits(), CausalCopy("mistral").logits()));
}

TEST_CASE(
    "a causal config with an option that heed lacks, or impossible sizes, is refused by name") {
  const auto refused = [](const char* name, const char* change, const char* cause) {
    CAPTURE(name, change);
    CHECK_THROWS_WITH(CausalCopy(name, change).logits(),
                      mentions("config.json") && mentions(cause));
  };
  refused("llama", R"({"rope_parameters": {"rope_type": "yarn"}})", "rope_type is \"yarn\"");
  refused("llama", R"({"rope_scaling": {"type": "linear", "factor": 2}})", "linear");
  refused("llama", R"({"rope_scaling": {"factor": 2}})", "factor");
  refused("llama", R"({"rope_parameters": 5})", "rope_parameters must be an object");
  refused("llama", R"({"partial_rotary_factor": 0.5})", "partial_rotary_factor");
  refused("llama", R"({"rope_interleaved": true})", "rope_interleaved");
  refused("llama", R"({"hidden_act": "gelu"})", "hidden_act");
  refused("llama", R"({"mlp_bias": true})", "mlp_bias");
  refused("llama", R"({"sliding_window": 4})", "sliding_window");
  refused("llama", R"({"is_causal": false})", "is_causal");
  refused("llama", R"({"per_layer_config": {"0": {"head_dim": 2}}})", "per_layer_config");
  refused("llama", R"({"auto_map": {"AutoModel": "mine.Llama"}})", "auto_map");
  refused("llama", R"({"quantization_config": {"bits": 4}})", "quantization_config");
  refused("llama", R"({"format_version": 99})", "upgrade heed");
  refused("llama", R"({"eos_token_id": "</s>"})", "eos_token_id");
  refused("llama", R"({"num_hidden_layers": 2.5})", "num_hidden_layers");
  refused("llama", R"({"num_key_value_heads": 3})", "key/value heads");
  refused("llama", R"({"hidden_size": 8192, "num_hidden_layers": 128})", "has only");
  refused("mistral", R"({"layer_types": ["full_attention", "sliding_attention"]})", "layer_types");
  refused("qwen2", R"({"layer_types": ["sliding_attention", "full_attention"]})", "layer_types");
  refused("qwen2", R"({"use_sliding_window": false})", "layer_types");
  refused("gpt2", R"({"activation_function": "gelu"})", "activation_function");
  refused("gpt2", R"({"scale_attn_weights": false})", "scale_attn_weights");
  refused("gpt2", R"({"scale_attn_by_inverse_layer_idx": true})", "inverse_layer_idx");
  refused("gpt2", R"({"add_cross_attention": true})", "add_cross_attention");
  refused("gpt2", R"({"num_attention_heads": 3})", "contradicts n_head");
  refused("gpt2", R"({"n_positions": 16000000})", "has only");
  CHECK_THROWS_WITH(detail::ConfigFields(R"({"architectures": ["Llama"]})", "config.json"),
                    mentions("model_type"));
  CHECK_THROWS_WITH(CausalCopy("llama", R"({"model_type": "gemma"})").logits(),
                    mentions("a gemma model") && mentions("qwen3"));
}

TEST_CASE("tied embeddings load from either name or both, and stay tied") {
  const CausalCopy folder("llama");
  const Tensor expected = folder.logits();
  const auto is_tied_and_same = [&] {
    const auto model = load_causal_model(folder.path());
    CHECK(model->parameters()[0].data() == model->output().weight.data());
    CHECK(agree(folder.logits(), expected, 0));
  };
  const std::string table = "model.embed_tokens.weight";
  folder.edit_weights([&](auto& all) { weight_called(all, table).name = "lm_head.weight"; });
  is_tied_and_same();
  folder.edit_weights([&](std::vector<NamedTensor>& all) {
    all.push_back({table, weight_called(all, "lm_head.weight").tensor});
  });
  is_tied_and_same();
  folder.edit_weights([&](auto& all) { weight_called(all, table).tensor = ones({11, 8}); });
  CHECK_THROWS_WITH(folder.logits(), mentions("ties them"));

  CHECK_THROWS_WITH(
      CausalCopy(GENERATE("llama", "gpt2"), R"({"tie_word_embeddings": false})").logits(),
      mentions("\"lm_head.weight\" is missing"));
}

TEST_CASE("stored weights that do not fit a causal model are named") {
  CHECK_THROWS_WITH(CausalCopy("llama", R"({"num_hidden_layers": 1})").logits(),
                    mentions("has no tensor \"model.layers.1."));
  CHECK_THROWS_WITH(CausalCopy("llama", R"({"attention_bias": true})").logits(),
                    mentions("q_proj.bias\" is missing"));
  const CausalCopy gpt2("gpt2");
  gpt2.edit_weights([](auto& all) {
    weight_called(all, "h.0.mlp.c_fc.weight").tensor = ones({24, 6});
  });
  CHECK_THROWS_WITH(gpt2.logits(), mentions("c_fc.weight") && mentions("needs [6, 24]"));

  // As LlamaModel, without the output layer, was once saved.
  const CausalCopy llama("llama");
  const Tensor expected = llama.logits();
  llama.edit_weights([](std::vector<NamedTensor>& all) {
    for (NamedTensor& weight : all) weight.name.erase(0, std::string("model.").size());
    all.push_back({"layers.0.self_attn.rotary_emb.inv_freq", ones({2})});
  });
  CHECK(agree(llama.logits(), expected, 0));
  std::filesystem::rename(llama / "model.safetensors", llama / "pytorch_model.bin");
  CHECK_THROWS_WITH(llama.logits(), mentions("pytorch_model.bin"));
}

TEST_CASE("an index of shards must be true, and must not lead outside its folder") {
  const char* index = "model.safetensors.index.json";
  const std::string first = "model-00001-of-00002.safetensors";
  const auto refused = [&](const char* tensor, const nlohmann::json& shard, const char* cause) {
    CAPTURE(shard.dump());
    const CausalCopy folder("llama-sharded");
    std::filesystem::copy(folder / first, folder / "again.safetensors");
    folder.edit(index, [&](nlohmann::json& json) { json["weight_map"][tensor] = shard; });
    CHECK_THROWS_WITH(folder.logits(), mentions(index) && mentions(cause));
  };
  const char* table = "model.embed_tokens.weight";
  refused(table, "../" + first, "in the same folder");
  refused(table, HEED_FIXTURES "/causal/llama-sharded/" + first, "in the same folder");
  refused(table, std::string("config.json\0.safetensors", 24), "in the same folder");
  refused(table, 3, "in the same folder");
  refused(table, "gone.safetensors", "gone.safetensors is missing");
  refused(table, "again.safetensors", "in two shards");
  refused("more.weight", first, "not in its shard");

  const CausalCopy folder("llama-sharded");
  folder.write(index, "[]");
  CHECK_THROWS_WITH(folder.logits(), mentions("weight_map"));
}

TEST_CASE("a folder given to the wrong loader is an error that names the right one") {
  CHECK_THROWS_WITH(Translator::load(HEED_FIXTURES "/causal/gpt2"), mentions("load_causal_model"));
  CHECK(detail::holds_causal_model(HEED_FIXTURES "/causal/gpt2"));
  for (const char* name : {HEED_FIXTURES "/t5-relu", HEED_FIXTURES "/format-1/rnn"}) {
    CHECK_THROWS_WITH(load_causal_model(name), mentions("Translator::load"));
    CHECK(!detail::holds_causal_model(name));
  }
  CHECK_THROWS_WITH(load_causal_model(HEED_FIXTURES "/format-1/keyword"), mentions("own class"));
  CHECK(!detail::holds_causal_model(HEED_FIXTURES));
}

TEST_CASE("saving a causal model replaces only an earlier model, or what a killed save left") {
  const Llama model({.vocab_size = 11, .size = 8, .layers = 1});
  const auto refused = [&](const std::string& file, const std::string& bytes) {
    const TemporaryFolder folder;
    folder.write(file, bytes);
    CHECK_THROWS_WITH(model.save(folder / ""), mentions("would replace " + file));
    CHECK(contents_of(folder / file) == bytes);
    CHECK(std::distance(std::filesystem::directory_iterator(folder / ""), {}) == 1);
  };
  refused("config.json", R"({"port": 8080})");
  refused("config.json", R"({"model_type": "gpt2"})");
  refused("model.safetensors", contents_of(HEED_FIXTURES "/causal/qwen2/model.safetensors"));

  // The earlier model's shards stay, but the one file takes precedence, as in `transformers`.
  const CausalCopy folder("llama-sharded");
  model.save(folder.path());
  std::filesystem::remove(folder / "config.json");
  model.save(folder.path());
  CHECK(load_causal_model(folder.path())->parameter_count() == model.parameter_count());
}
