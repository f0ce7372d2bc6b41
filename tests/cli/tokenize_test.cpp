#include <filesystem>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "datasets/tokenizers/tokenizer.hpp"
#include "tests/cli/run_program.hpp"
#include "tests/support/catch.hpp"

namespace {

std::vector<int> printed_ids(const std::vector<std::string>& arguments, const std::string& text) {
  const ProgramResult result = run_program(arguments, text);
  CHECK(result.status == 0);
  CHECK(result.err.empty());
  return nlohmann::json::parse(result.out).get<std::vector<int>>();
}

}  // namespace

TEST_CASE("tokenize prints the ids of all of its input, exactly as given") {
  const TemporaryFolder folder;
  const heed::Tokenizer bytes = heed::Tokenizer::train_byte_level({"a"}, 257, {"<s>"});
  bytes.save(folder / "tokenizer.json");
  // Byte b has the id b + 1. A byte-order mark and CRLF are kept.
  CHECK(run_program({"tokenize", folder / ""}, "\uFEFF <s>\r\n").out ==
        "[240, 188, 192, 33, 0, 14, 11]\n");
  folder.write("config.json", R"({"model_type": "any"})");
  CHECK(run_program({"tokenize", folder / ""}, "").out == "[]\n");
  CHECK(printed_ids({"tokenize", folder / "", "--plain"}, "<s>") == std::vector{61, 116, 63});

  const ProgramResult invalid = run_program({"tokenize", folder / ""}, "caf\xE9");
  CHECK(invalid.status == 1);
  CHECK(invalid.out.empty());
  CHECK_THAT(invalid.err, mentions("standard input is not UTF-8: byte 4 is 0xE9"));
}

TEST_CASE("tokenize finds the tokenizer in each kind of folder") {
  const std::string own = HEED_FIXTURES "/format-1/rnn-attention", t5 = HEED_FIXTURES "/t5-relu";
  CHECK(printed_ids({"tokenize", own}, "the fox\n") ==
        heed::Tokenizer::load(own + "/tokenizer.json").encode("the fox"));
  CHECK(printed_ids({"tokenize", t5}, "a cat</s>") ==
        heed::Tokenizer::load_t5(t5 + "/spiece.model", 136).encode("a cat</s>"));

  const TemporaryFolder folder;
  CHECK_THAT(run_program({"tokenize", folder / ""}).err, mentions("is not a model folder"));
  folder.write("config.json", R"({"model_type": "llama"})");
  CHECK_THAT(run_program({"tokenize", folder / ""}).err, mentions("tokenizer.json"));
  CHECK(run_program({"tokenize"}).status == 2);
}
