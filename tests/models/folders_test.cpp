// A model folder whose files do not belong together, and saving where other files are.

#include <filesystem>
#include <iterator>
#include <string>

#include "models/classification/keyword_classifier.hpp"
#include "models/translation/config_file.hpp"
#include "models/translation/translator.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/temporary_folder.hpp"

using namespace heed;

namespace {

Tokenizer tokenizer_of(const std::string& text, TokenKind kind = TokenKind::word) {
  return Tokenizer::train({text}, {.kind = kind});
}

Translator translator_with(const Tokenizer& tokenizer) {
  return {{.embedding_size = 4, .hidden_size = 4}, tokenizer};
}

}  // namespace

TEST_CASE("a tokenizer from another model of the same size is refused") {
  const TemporaryFolder folder;
  const Tokenizer mine = tokenizer_of("the fox ran"), other = tokenizer_of("der Fuchs lief");
  REQUIRE(mine.size() == other.size());
  const auto cause = mentions("tokenizer.json is not the tokenizer that model.safetensors");

  translator_with(mine).save(folder / "translator");
  other.save(folder / "translator/tokenizer.json");
  CHECK_THROWS_WITH(Translator::load(folder / "translator"), cause);
  CHECK_THROWS_WITH(detail::read_translator_files(folder / "translator"), cause);

  KeywordClassifier({{"no", "yes"}, 3}, mine).save(folder / "zoo");
  other.save(folder / "zoo/tokenizer.json");
  CHECK_THROWS_WITH(KeywordClassifier::load(folder / "zoo"), cause);

  // Git on Windows may change a text file's line ends. It is still the same tokenizer.
  std::string windows;
  for (const char c : mine.serialize()) windows += c == '\n' ? "\r\n" : std::string(1, c);
  folder.write("zoo/tokenizer.json", windows);
  CHECK_NOTHROW(KeywordClassifier::load(folder / "zoo"));

  Translator::load(HEED_FIXTURES "/t5-relu").save(folder / "t5");
  std::string pieces = contents_of(folder / "t5/spiece.model");
  pieces.replace(pieces.find("ä"), 2, "ö");
  folder.write("t5/spiece.model", pieces);
  CHECK_THROWS_WITH(Translator::load(folder / "t5"), mentions("spiece.model is not the tokenizer"));
}

TEST_CASE("a Git LFS pointer in a model folder is named as the cause") {
  const std::string pointer =
      "version https://git-lfs.github.com/spec/v1\noid sha256:" + std::string(64, 'a') +
      "\nsize 242043056\n";
  for (const char* name : {"transformer", "rnn", "t5", "keyword"}) {
    const std::filesystem::path saved = std::filesystem::path(HEED_FIXTURES "/format-1") / name;
    for (const auto& entry : std::filesystem::directory_iterator(saved)) {
      const std::string file = entry.path().filename();
      CAPTURE(name, file);
      const TemporaryFolder folder;
      std::filesystem::copy(saved, folder / "");
      folder.write(file, pointer);
      if (saved.filename() == "keyword") {
        CHECK_THROWS_WITH(KeywordClassifier::load(folder / ""),
                          mentions(file + " is a Git LFS pointer"));
      } else {
        CHECK_THROWS_WITH(Translator::load(folder / ""), mentions(file + " is a Git LFS pointer"));
      }
    }
  }
}

TEST_CASE("saving a model never replaces an unrelated file") {
  const Translator words = translator_with(tokenizer_of("the fox"));
  const auto refused = [&](const std::string& file, const std::string& bytes) {
    CAPTURE(file, bytes);
    const TemporaryFolder folder;
    folder.write(file, bytes);
    CHECK_THROWS_WITH(words.save(folder / ""), mentions("would replace " + file));
    CHECK(contents_of(folder / file) == bytes);
    CHECK(std::distance(std::filesystem::directory_iterator(folder / ""), {}) == 1);
  };
  refused("config.json", R"({"port": 8080})");
  refused("config.json", R"({"architecture": "x86"})");
  refused("config.json", R"({"model_type": "t5"})");
  refused("config.json", "not JSON");
  refused("tokenizer.json", R"({"version": "1.0", "model": {}})");
  refused("tokenizer.json", tokenizer_of("another").serialize());
  refused("model.safetensors", contents_of(HEED_FIXTURES "/t5-relu/model.safetensors"));
  refused("model.safetensors", "notes");

  // The folder has a model, but this file is not part of it.
  const TemporaryFolder folder;
  translator_with(tokenizer_of("the fox", TokenKind::bpe)).save(folder / "");
  folder.write("tokenizer.json", R"({"version": "1.0"})");
  CHECK_THROWS_WITH(words.save(folder / ""), mentions("would replace tokenizer.json"));
}

TEST_CASE("saving a model replaces an earlier one, or what a killed save left") {
  const TemporaryFolder folder;
  folder.write("notes.txt", "mine");
  for (const char* text : {"the fox", "an owl flew"}) {
    for (const TokenKind kind : {TokenKind::bpe, TokenKind::word}) {
      const Translator translator = translator_with(tokenizer_of(text, kind));
      translator.save(folder / "");
      std::filesystem::remove(folder / "config.json");
      translator.save(folder / "");
      CHECK(Translator::load(folder / "").tokenizer().size() == translator.tokenizer().size());
    }
  }
  CHECK(contents_of(folder / "notes.txt") == "mine");

  std::filesystem::copy(HEED_FIXTURES "/t5-relu", folder / "t5");
  CHECK_NOTHROW(Translator::load(folder / "t5").save(folder / "t5"));
}
