#include <csignal>
#include <thread>

#include "tests/cli/workspace.hpp"

using namespace training_tests;

TEST_CASE("train makes a model that translate and info can use") {
  const Workspace work;
  const ProgramResult trained = run_program(work.command("model", {"--epochs", "3"}));
  REQUIRE(trained.status == 0);
  CHECK_THAT(trained.err, mentions("read 10 pairs, skipped 0") && mentions("Zimmer 0 ist frei"));
  CHECK_THAT(trained.out, mentions("validation BLEU: ") && mentions("chrF: "));
  const nlohmann::json log = work.json("model/log.jsonl");
  for (const char* key : {"step", "epoch", "seconds", "train_loss", "valid_loss"}) {
    CHECK(log.contains(key));
  }

  const std::string model = work.folder / "model";
  CHECK(run_program({"translate", model}, "room 1 is free\n").out.size() > 1);
  CHECK_THAT(run_program({"info", model}).out, mentions("model: rnn-attention"));
  CHECK_THAT(run_program({"info", "--threads", "3"}).out, mentions("threads: 3"));

  const std::string weights = work.weights("model");
  check_refusal(work.command("model", {"--epochs", "3"}), 1, "--resume");
  const ProgramResult again = run_program(work.command("model", {"--epochs", "3", "--resume"}));
  CHECK(again.status == 0);
  CHECK_THAT(again.err, mentions("resumed at step 3"));
  CHECK(work.weights("model") == weights);

  Arguments tune = {
      "train", "--init", model, "--train", work.corpus, "--out", work.folder / "tuned"};
  CHECK(run_program(tune).status == 0);
  CHECK(work.weights("tuned").size() == weights.size());
  tune.insert(tune.end(), {"--tokens", "char"});
  check_refusal(tune, 2, "--tokens cannot change the model");
}

TEST_CASE("after Ctrl-C, SIGTERM, SIGHUP or a kill, --resume ends with the unbroken run's bits") {
  const Workspace work;
  const Arguments length = {"--steps",  "200", "--validate-every", "20", "--resume",
                            "--tokens", "word"};
  REQUIRE(run_program(work.command("whole", length)).status == 0);

  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGKILL}) {
    const std::string out = std::to_string(signal);
    const RunningProgram running(work.command(out, length));
    for (int i = 0; i < 60000 && running.err_so_far().find("step 20/") == std::string::npos; ++i) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    kill(running.id(), signal);
    const ProgramResult stopped = running.finish();
    // On a busy machine the run may have ended first.
    if (signal != SIGKILL && stopped.status != 0 && stopped.out.empty() &&
        stopped.err.find("step 200/") == std::string::npos) {
      CHECK(stopped.status == 1);
      CHECK_THAT(stopped.err, mentions("interrupted and saved"));
    }
    CHECK(run_program({"info", work.folder / out}).status == 0);
    CHECK_THAT(run_program(work.command(out, length)).err, mentions("resumed at step"));
    CHECK(work.weights(out) == work.weights("whole"));
  }
}

TEST_CASE("a config file sets flags, and the command line overrides it") {
  const Workspace work;
  const std::string file = work.folder.write(
      "run.toml",
      "# A comment\nheads = 2\nfeed_forward_size = 12\npre-norm = true\ntie-embeddings = false\n"
      "tokens = \"word\"\nepochs = 50\n");
  REQUIRE(run_program(work.command("model", {"--config", file, "--heads", "1", "--steps", "2"},
                                   "transformer"))
              .status == 0);
  const nlohmann::json config = work.json("model/config.json");
  CHECK(config.at("heads") == 1);
  CHECK(config.at("feed_forward_size") == 12);
  CHECK(config.at("pre_norm") == true);
  CHECK(config.at("tie_embeddings") == false);
  CHECK(work.json("model/log.jsonl").at("step") == 2);

  const std::string whole = work.folder.write(
      "whole.toml",
      fmt::format("model = \"rnn\"\ntrain = [\"{0}\", \"{0}\"]\nout = \"{1}\"\nsteps = 1\n",
                  work.corpus, (work.folder / "other").string()));
  CHECK(run_program({"train", "--config", whole}).status == 0);

  const auto with_config = [&](const std::string& text) {
    return work.command("unused", {"--config", work.folder.write("bad.toml", text)});
  };
  check_refusal(with_config("epohcs = 3\n"), 2, "unknown key epohcs");
  check_refusal(with_config("dropout = 2\n"), 2, "--dropout");
  check_refusal(with_config("heads = 2\n"), 2, "--heads does not apply");
}

TEST_CASE("wrong usage exits with 2 and a failure with 1, each with one line") {
  const Workspace work;
  check_refusal({}, 2, "A command is required");
  check_refusal({"train", "--model", "rnn"}, 2, "--train is required");
  check_refusal({"train", "--model", "rnn", "--train", work.corpus}, 2, "--out is required");
  check_refusal(work.command("m", {}, "cnn"), 2, "--model");
  check_refusal(work.command("m", {"--epochs", "1", "--steps", "1"}), 2, "excludes");
  check_refusal(work.command("m", {"--epochs", "0"}), 2, "--epochs");
  check_refusal(work.command("m", {"--rate", "nan"}), 2, "--rate");
  check_refusal(work.command("m", {"--seed", "-1"}), 2, "--seed");
  check_refusal(work.command("m", {"--cell", "lstm"}, "transformer"), 2, "--cell does not apply");
  check_refusal(work.command("m", {"--valid", work.folder / "absent.tsv"}), 1, "absent.tsv");
  check_refusal({"info", work.folder / "m"}, 1, work.folder / "m");
  CHECK(!std::filesystem::exists(work.folder / "m"));

  for (const char* command : {"train", "info"}) {
    const ProgramResult help = run_program({command, "--help"});
    CHECK(help.status == 0);
    CHECK_THAT(help.out, mentions("Example:"));
  }
}

TEST_CASE("train with --profile lists the operations and changes no weight") {
  const Workspace work;
  const ProgramResult profiled = run_program(work.command("a", {"--steps", "3", "--profile"}));
  const ProgramResult plain = run_program(work.command("b", {"--steps", "3"}));
  for (const char* text : {"GFLOP/s", "recurrence", "linear_cross_entropy", "optimizer"}) {
    CHECK_THAT(profiled.err, mentions(text));
    CHECK_THAT(plain.err, !mentions(text));
  }
  CHECK(work.weights("a") == work.weights("b"));
}
