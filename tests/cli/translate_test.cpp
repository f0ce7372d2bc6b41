#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "models/translation/translator.hpp"
#include "tests/cli/run_program.hpp"
#include "tests/support/catch.hpp"

using namespace heed;

namespace {

using Words = std::vector<std::string>;

const Words lines = {"the dog sleeps", "", "a café", "a cat sees the old dog"};
const std::string input = "the dog sleeps\n\na café\na cat sees the old dog\n";

// An untrained model in a folder.
struct SavedModel {
  explicit SavedModel(Architecture architecture = Architecture::transformer)
      : translator({.architecture = architecture,
                    .embedding_size = 8,
                    .tie_embeddings = false,
                    .hidden_size = 8,
                    .heads = 2,
                    .feed_forward_size = 8},
                   Tokenizer::train(lines, {.kind = TokenKind::word})) {
    translator.save(folder / "model");
  }

  ProgramResult run(Words flags, const std::string& text = input) const {
    flags.insert(flags.begin(), {"translate", folder / "model"});
    return run_program(flags, text);
  }
  std::string expected(const TranslateOptions& options, const Words& source = lines) const {
    std::string text;
    for (const Translation& t : translator.translate(source, options)) text += t.text + '\n';
    return text;
  }

  // Starts `heed translate` on open files.
  pid_t start(int in, int out) const {
    Words words = {HEED_PROGRAM, "translate", folder / "model"};
    std::vector<char*> argv = {words[0].data(), words[1].data(), words[2].data(), nullptr};
    const std::string err = folder / "err";
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, in, 0);
    posix_spawn_file_actions_adddup2(&actions, out, 1);
    posix_spawn_file_actions_addopen(&actions, 2, err.c_str(), O_WRONLY | O_CREAT, 0600);
    pid_t id = 0;
    REQUIRE(posix_spawn(&id, HEED_PROGRAM, &actions, nullptr, argv.data(), environ) == 0);
    posix_spawn_file_actions_destroy(&actions);
    return id;
  }

  TemporaryFolder folder;
  Translator translator;
};

int exit_status_of(pid_t id) {
  int status = 0;
  waitpid(id, &status, 0);
  return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

}  // namespace

TEST_CASE("translate's flags give what the library's options give") {
  const SavedModel model;
  const auto check = [&](const Words& flags, const TranslateOptions& options) {
    CAPTURE(flags);
    const ProgramResult result = model.run(flags);
    CHECK(result.status == 0);
    const auto cut =
        std::ranges::count_if(model.translator.translate(lines, options), &Translation::cut);
    CHECK(std::ranges::count(result.err, '\n') == cut);
    CHECK(result.out == model.expected(options));
  };
  check({}, {});
  check({"--beam", "1", "--batch", "1", "--threads", "1"}, {.beam = 1});
  check({"--length-penalty", "0", "--min-length", "4"}, {.length_penalty = 0, .min_length = 4});
  check({"--sample", "--seed", "7", "--top-p", "0.9"}, {.sample = true, .top_p = 0.9F, .seed = 7});
  check({"--temperature", "0", "--max-length", "3"}, {.beam = 1, .max_length = 3});
  check(
      {"--mbr", "6", "--top-k", "5", "--mbr-utility", "rouge", "--mbr-weights", "probability"},
      {.mbr = 6, .top_k = 5, .mbr_utility = rouge_utility, .mbr_weights = MbrWeights::probability});
}

TEST_CASE("translate keeps its place and its draws from chunk to chunk") {
  const SavedModel model;
  std::string text;
  for (int i = 0; i < 150; ++i) text += "dog\n";
  CHECK(model.run({"--sample", "--batch", "2", "--max-length", "4"}, text).out ==
        model.expected({.sample = true, .max_length = 4}, Words(150, "dog")));

  for (int i = 0; i <= max_line_tokens; ++i) text += "a ";
  const ProgramResult result = model.run({"--batch", "2", "--max-length", "2"}, text);
  CHECK(result.status == 1);
  CHECK_THAT(result.err, mentions("line 151"));
}

TEST_CASE("translate reads text as editors save it") {
  const SavedModel model;
  const std::string clean = model.expected({});
  CHECK(model.run({}, "\uFEFFthe dog sleeps\r\n\r\na cafe\u0301\r\na cat sees the old dog").out ==
        clean);
  const std::string latin = "the dog sleeps\n\na caf\xe9\na cat sees the old dog\n";
  CHECK(model.run({"--encoding", "Latin1"}, latin).out == clean);
  CHECK_THAT(model.run({}, latin).err, mentions("3") && mentions("--encoding"));
  CHECK(model.run({}, "").out.empty());
}

TEST_CASE("translate writes n-best rows and attention files") {
  const SavedModel model;
  std::string rows = "1\t0.0000\t\n";
  const auto translations = model.translator.translate({"dog"}, {.beam = 7, .n_best = 7});
  for (const Candidate& c : translations[0].n_best) {
    rows += fmt::format("2\t{:.4f}\t{}\n", c.score, c.text);
  }
  CHECK(model.run({"--n-best", "7"}, "\ndog\n").out == rows);

  CHECK(model.run({"--attention", model.folder / "a.json"}).out == model.expected({}));
  const auto json = nlohmann::json::parse(contents_of(model.folder / "a.json"));
  REQUIRE(json.size() == 3 * 3 * 2);  // lines, layers, heads
  CHECK(json[0]["kind"] == "source-to-source");
  CHECK(json[11]["kind"] == "target-to-source");
  CHECK(json[11]["line"] == 3);
  CHECK(json[11]["head"] == 1);
  CHECK(json[11]["map"]["weights"][0].size() == 3);

  CHECK(model.run({"--attention", model.folder / "a.svg"}).status == 0);
  CHECK_THAT(contents_of(model.folder / "a.svg"), mentions(">line 4<") && mentions("café<"));
  const ProgramResult nowhere = model.run({"--attention", model.folder / "missing/a.svg"});
  CHECK(nowhere.status == 1);
  CHECK(nowhere.out.empty());
  CHECK_THAT(SavedModel(Architecture::rnn).run({"--attention", model.folder / "b.svg"}).err,
             mentions("no attention"));
}

TEST_CASE("translate refuses wrong usage") {
  const SavedModel model;
  for (const Words& flags : std::vector<Words>{{"--beam", "0"},
                                               {"--beam", "1025"},
                                               {"--beam", "2", "--sample"},
                                               {"--beam", "2", "--n-best", "3"},
                                               {"--mbr", "2", "--n-best", "3"},
                                               {"--mbr", "4", "--length-penalty", "1"},
                                               {"--mbr-utility", "bleu"},
                                               {"--top-p", "0"},
                                               {"--temperature", "nan"},
                                               {"--attention", model.folder / "a.png"}}) {
    CAPTURE(flags);
    const ProgramResult result = model.run(flags);
    CHECK(result.status == 2);
    CHECK(result.out.empty());
  }
  CHECK(run_program({"translate", model.folder / "missing"}).status == 1);
}

TEST_CASE("translate answers a terminal before its input ends") {
  const SavedModel model;
  const int keyboard = posix_openpt(O_RDWR | O_NOCTTY);
  REQUIRE((keyboard >= 0 && grantpt(keyboard) == 0 && unlockpt(keyboard) == 0));
  const int terminal = open(ptsname(keyboard), O_RDWR | O_NOCTTY);
  std::array<int, 2> output = {};
  REQUIRE(pipe(output.data()) == 0);
  const pid_t id = model.start(terminal, output[1]);

  CHECK(write(keyboard, "a\n", 2) == 2);
  pollfd answer = {output[0], POLLIN, 0};
  std::string text(1000, '\0');
  text.resize(poll(&answer, 1, 60'000) == 1 ? read(output[0], text.data(), text.size()) : 0);
  CHECK(text == model.expected({}, {"a"}));
  CHECK(write(keyboard, "\x04", 1) == 1);  // Ctrl-D
  CHECK(exit_status_of(id) == 0);
  for (int file : {keyboard, terminal, output[0], output[1]}) close(file);
}

TEST_CASE("translate fails if its output cannot be written") {
  const SavedModel model;
  const int read_only = open(model.folder.write("in", input).c_str(), O_RDONLY);
  CHECK(exit_status_of(model.start(read_only, read_only)) == 1);
  CHECK_THAT(contents_of(model.folder / "err"), mentions("cannot write to standard output"));
  close(read_only);
}
