// A user's own model as a model folder.

#include "models/io/save_model.hpp"

#include "nn/embedding.hpp"
#include "nn/linear.hpp"
#include "tests/support/temporary_folder.hpp"
#include "tests/support/tensors.hpp"

using namespace heed;
using namespace heed::testing;

namespace {

enum class OwnPooling { mean, max };

struct OwnConfig {
  int size = 3;
  std::vector<int> widths = {2, 3};
  float epsilon = 0.1F;
  float shift = -2;
  bool bias = true;
  std::string note = "café";
  OwnPooling pooling = OwnPooling::mean;
  int added_later = 7;

  bool operator==(const OwnConfig&) const = default;
};

void list_own_fields(ConfigSchema& field, OwnConfig& config) {
  field.architecture("own");
  field.layer_size("size", config.size);
  field("widths", config.widths, 1, 9);
  field("epsilon", config.epsilon, 0.1F, 1);
  field("shift", config.shift);
  field("bias", config.bias);
  field("note", config.note);
  field("pooling", config.pooling, {{"mean", OwnPooling::mean}, {"max", OwnPooling::max}});
  if (field.has("added_later")) field("added_later", config.added_later);
}

struct OwnModel : Module {
  explicit OwnModel(const OwnConfig& c)
      : config(checked_config(c, list_own_fields)),
        layer(child("layer", Linear(c.size, 2, {.bias = c.bias}))) {}
  OwnConfig config;
  Linear layer;
};

struct OwnTextModel : Module {
  OwnTextModel(const OwnConfig& c, const Tokenizer& tokenizer)
      : embed(child("embed", Embedding(tokenizer.size(), c.size))) {}
  Embedding embed;
};

}  // namespace

TEST_CASE("a model of one's own is saved and loaded with its config") {
  const TemporaryFolder folder;
  const OwnModel model({5, {4}, 0.25F, 3, false, "x", OwnPooling::max, -1});
  for (int i = 0; i < 2; ++i) save_model(folder / "m", model, model.config, list_own_fields);
  CHECK(contents_of(folder / "m/config.json") == R"({
  "format_version": 1,
  "architecture": "own",
  "size": 5,
  "widths": [
    4
  ],
  "epsilon": 0.25,
  "shift": 3,
  "bias": false,
  "note": "x",
  "pooling": "max",
  "added_later": -1
}
)");
  const auto loaded = load_model<OwnModel>(folder / "m", list_own_fields);
  CHECK(loaded.config == model.config);
  CHECK(agree(loaded.parameters(), model.parameters(), 0));
  CHECK_THROWS_WITH(load_model<OwnTextModel>(folder / "m", list_own_fields),
                    mentions("\"tokenizer\" is missing"));
  CHECK_THROWS_WITH(load_model_tokenizer(folder / "m"), mentions("\"tokenizer\" is missing"));
}

TEST_CASE("a model of one's own is saved and loaded with its tokenizer") {
  const TemporaryFolder folder;
  const Tokenizer tokenizer = Tokenizer::train({"a b c"}, {.kind = TokenKind::word});
  const OwnTextModel model({}, tokenizer);
  save_model(folder / "m", model, OwnConfig(), list_own_fields, tokenizer);
  CHECK(agree(load_model<OwnTextModel>(folder / "m", list_own_fields).parameters(),
              model.parameters(), 0));
  CHECK(load_model_tokenizer(folder / "m").encode("c a") == tokenizer.encode("c a"));
}

TEST_CASE("a save does not replace a tokenizer in Hugging Face's format with one of heed's") {
  const TemporaryFolder folder;
  const Tokenizer words = Tokenizer::train({"a b c"}, {.kind = TokenKind::word});
  const Tokenizer bytes = Tokenizer::train_byte_level({"a b c a b"}, 257, {});
  save_model(folder / "m", OwnTextModel({}, bytes), OwnConfig(), list_own_fields, bytes);
  CHECK(load_model_tokenizer(folder / "m").encode("b a") == bytes.encode("b a"));
  CHECK_THROWS_WITH(
      save_model(folder / "m", OwnTextModel({}, words), OwnConfig(), list_own_fields, words),
      mentions("would replace tokenizer.json"));
}

TEST_CASE("a config of one's own is checked as it is read") {
  const TemporaryFolder folder;
  save_model(folder / "m", OwnModel({}), OwnConfig(), list_own_fields);
  const std::string saved = contents_of(folder / "m/config.json");
  const auto load_with = [&](const std::string& old_text, const std::string& new_text) {
    folder.write("m/config.json",
                 std::string(saved).replace(saved.find(old_text), old_text.size(), new_text));
    return load_model<OwnModel>(folder / "m", list_own_fields).config;
  };
  CHECK(load_with(",\n  \"added_later\": 7", "") == OwnConfig());
  CHECK_THROWS_WITH(load_with("\"own\"", "\"other\""), mentions("architecture must be own"));
  CHECK_THROWS_WITH(load_with("\"size\": 3", "\"size\": 0"),
                    mentions("size must be from 1 to 8192"));
  CHECK_THROWS_WITH(load_with("\"size\": 3", "\"size\": 4"), mentions("has shape [2, 3]"));
  CHECK_THROWS_WITH(load_with("    2,", "    2.5,"),
                    mentions("widths must be a list of whole numbers"));
  CHECK_THROWS_WITH(load_with("-2", "1e300"), mentions("shift must be a number"));
  CHECK_THROWS_WITH(load_with("\"mean\"", "\"sum\""), mentions("one of mean, max"));
  CHECK_THROWS_WITH(load_with("added_later", "added"), mentions("unknown key \"added\""));
  CHECK_THROWS_WITH(OwnModel({.widths = {10}}), mentions("from 1 to 9"));
}

TEST_CASE("a mistaken list of fields saves nothing") {
  const TemporaryFolder folder;
  const auto save_with = [&](void (*list)(ConfigSchema&, OwnConfig&)) {
    save_model(folder / "m", OwnModel({}), OwnConfig(), list);
  };
  CHECK_THROWS_WITH(save_with([](ConfigSchema& field, OwnConfig& c) { field("size", c.size); }),
                    mentions("call architecture()"));
  CHECK_THROWS_WITH(
      save_with([](ConfigSchema& field, OwnConfig& c) { field("tokenizer", c.note); }),
      mentions("which heed uses"));
  CHECK_THROWS_WITH(save_with([](ConfigSchema& field, OwnConfig& c) {
                      field("size", c.size);
                      field("size", c.added_later);
                    }),
                    mentions("twice"));
  CHECK(!std::filesystem::exists(folder / "m"));
}
