// heed generate, heed perplexity, and heed chat with a causal model.

#include <cmath>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "models/causal/perplexity.hpp"
#include "models/language/transformer_language_model.hpp"
#include "tests/cli/run_program.hpp"
#include "tests/cli/workspace.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/language_models.hpp"

using heed::testing::reciter;
using training_tests::check_refusal;

TEST_CASE("heed generate prints only the continuation, and one newline") {
  const TemporaryFolder folder;
  const std::string model = folder / "m";
  reciter("ab\ncd\x1b", "<|im_end|>", 16).save(model);
  const ProgramResult whole = run_program({"generate", model, "--prompt", "a"});
  CHECK(whole.status == 0);
  CHECK(whole.out == "b\ncd\x1b\n");
  CHECK(whole.err.empty());
  CHECK(run_program({"generate", model, "--max-length", "2"}, "ab\n").out == "cd\n");
  CHECK(run_program({"generate", "--stop", "cd", "--stop", "zz", model, "--temperature", "0"}, "?")
            .out == "ab\n\n");
  CHECK(run_program({"generate", model, "--stop", "[b,c]", "--beam", "2"}, "a").out == whole.out);

  const ProgramResult full = run_program({"generate", model}, std::string(15, '?'));
  CHECK(full.status == 0);
  CHECK(full.out == "ab\n");
  CHECK_THAT(full.err, mentions("context of 16 tokens"));
  check_refusal({"generate", model, "--prompt", std::string(17, '?')}, 1, "17 tokens");
  check_refusal({"generate", model, "--prompt", "a", "--top-p", "2"}, 2, "top_p");
  check_refusal({"generate", model, "--prompt", ""}, 1, "no start token");
  check_refusal({"generate", model, "--prompt=", "--sample"}, 1, "no start token");
  check_refusal({"generate", HEED_FIXTURES "/format-1/transformer"}, 1,
                "not a language model; use `heed translate`");
  folder.write("m/config.json", R"({"format_version": 1})");
  check_refusal({"generate", model}, 1, "\"model_type\" is missing");
}

TEST_CASE("heed generate draws attention, unless that is too large") {
  const TemporaryFolder folder;
  const std::string model = folder / "m", file = folder / "a.json";
  reciter("abc", "<|im_end|>", 8192).save(model);
  for (int run = 0; run < 2; ++run) {  // the second replaces the first's file
    REQUIRE(run_program({"generate", model, "--prompt", "??", "--attention", file}).status == 0);
  }
  const auto maps = nlohmann::json::parse(contents_of(file));
  REQUIRE(maps.size() == 2);
  CHECK(maps[1]["map"]["queries"] == nlohmann::json({"a", "b", "c"}));
  CHECK(maps[1]["map"]["weights"][0] == nlohmann::json({0.5, 0.5, 0, 0}));
  check_refusal({"generate", model, "--prompt", "?", "--attention", folder / "a.html",
                 "--max-length", "5000"},
                1, "room for --max-length 3162");
}

TEST_CASE("heed perplexity scores a file as it stands") {
  const TemporaryFolder folder;
  const std::string model = folder / "m", text = "one\r\ntwo é\n";
  const heed::Generator generator(heed::testing::random_llama(259, 8), heed::testing::chat_bytes());
  generator.save(model);
  const std::string file = folder.write("a.txt", text);
  const ProgramResult result = run_program({"perplexity", model, file, "--context", "5", "--json"});
  const auto json = nlohmann::json::parse(result.out);
  const double loss = score_text(generator.model(), generator.tokenizer(), text, 5).loss();
  CHECK(json["tokens"] == 9);
  CHECK(json["loss"].get<double>() == Approx(loss));
  CHECK(json["perplexity"].get<double>() == Approx(std::exp(loss)));
  CHECK(json["bits_per_byte"].get<double>() == Approx(loss / std::log(2.0)));

  const std::string latin = folder.write("b.txt", "one\r\ntwo \xE9\n");
  CHECK(
      run_program({"perplexity", model, latin, "--context", "5", "--json", "--encoding", "Latin1"})
          .out == result.out);
  CHECK_THAT(run_program({"perplexity", model, "-"}, text).out, mentions("tokens: 10\n"));
  check_refusal({"perplexity", model, latin}, 1, "line 2");
  const std::string wide = folder.write("c.txt", std::string("o\0n\0e\0", 6));  // UTF-16
  check_refusal({"perplexity", model, wide}, 1, "--encoding");
  check_refusal({"perplexity", model, file, "--context", "9"}, 1, "context of 8");
}

TEST_CASE("heed generate and heed perplexity run the course's language models") {
  const TemporaryFolder folder;
  const std::string path = folder / "m";
  const heed::TransformerLanguageModel model(
      {.context = 8, .size = 8, .layers = 1, .heads = 1},
      heed::Tokenizer::train({"abc"}, {.kind = heed::TokenKind::character}));
  model.save(path);
  CHECK(run_program({"generate", path, "--max-length", "12", "--temperature", "0"}, "ab").out ==
        model.generate("ab", {.tokens = 12, .temperature = 0}) + '\n');
  const auto score =
      nlohmann::json::parse(run_program({"perplexity", path, "-", "--json"}, "abcab").out);
  CHECK(score["loss"].get<double>() == Approx(model.mean_loss(model.tokenizer().encode("abcab"))));
  check_refusal({"generate", path, "--stop", "a"}, 2, "--stop");
}

TEST_CASE("heed chat talks with a causal model, in text or JSON") {
  const TemporaryFolder folder;
  const std::string model = folder / "m", page = folder / "a.html";
  reciter("\"Yes.", "<|im_end|>", 100).save(model);
  const ProgramResult talk =
      run_program({"chat", model, "--json", "--system", "S"}, "a\n\nb\n/attention\n");
  CHECK(talk.status == 0);
  CHECK(talk.out == "{\"reply\": \"\\\"Yes.\"}\n{\"reply\": \"\\\"Yes.\"}\n");
  CHECK_THAT(talk.err, mentions("│"));

  const ProgramResult longer =
      run_program({"chat", model, "--attention", page, "--stop", "."}, "a\nb\nc\nzebra\n");
  CHECK(longer.out == "\"Yes\n\"Yes\n\"Yes\n\"Yes\n");
  CHECK_THAT(longer.err, mentions("oldest turns were dropped"));
  CHECK_THAT(contents_of(page), mentions("zebra"));

  const std::string too_long = std::string(100, 'x') + "\na\n";
  CHECK_THAT(run_program({"chat", model}, too_long).err, mentions("line 1: the message"));
  CHECK(run_program({"chat", model, "--keep-going"}, too_long).out == "\n\"Yes.\n");
  CHECK_THAT(run_program({"chat", model, "--max-length", "2"}, "a\n").err, mentions("was cut"));

  folder.write("m/chat_template.jinja", "[INST] {{ messages[0].content }} [/INST]");
  check_refusal({"chat", model}, 1,
                "Mistral's or Llama 2's; use `heed generate`, or name a template with --template");
  CHECK(run_program({"chat", model, "--template", "chatml"}, "a\n").out == "\"Yes.\n");
  check_refusal({"chat", model, "--prefix", "a"}, 2, "only for translators");
}

TEST_CASE("/attention refuses a map that is too large to draw, and the chat goes on") {
  const TemporaryFolder folder;
  reciter("abc", "a", 1024).save(folder / "m");
  const ProgramResult talk = run_program({"chat", folder / "m", "--max-length", "60"},
                                         std::string(800, '?') + "\n/attention\n\n?\n/attention\n");
  CHECK(talk.status == 0);
  CHECK_THAT(talk.err, mentions("too large to draw"));
  CHECK_THAT(talk.out, mentions("│"));
}

TEST_CASE("heed chat gives a translator's replies as JSON") {
  const std::string model = HEED_FIXTURES "/format-1/transformer";
  const std::string plain = run_program({"chat", model}, "the fox\n").out;
  const std::string json = run_program({"chat", model, "--json"}, "\nthe fox\n").out;
  CHECK(nlohmann::json::parse(json)["reply"].get<std::string>() + '\n' == plain);
  check_refusal({"chat", model, "--system", "a"}, 2, "not for translators");
}
