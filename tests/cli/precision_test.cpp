// --precision, and --muon-rate.

#include <nlohmann/json.hpp>
#include <string>

#include "tests/cli/workspace.hpp"
#include "tests/support/language_models.hpp"

using namespace training_tests;

TEST_CASE("a language model runs at each precision, and a small one in float32 by default") {
  const TemporaryFolder folder;
  const std::string reciter = folder / "reciter", random = folder / "random";
  heed::testing::reciter("abc").save(reciter);
  heed::Generator(heed::testing::random_llama(259, 32), heed::testing::chat_bytes()).save(random);
  const auto loss = [&](Arguments arguments) {
    arguments.insert(arguments.begin(), {"perplexity", random, "-", "--json"});
    return nlohmann::json::parse(run_program(arguments, "some text").out)["loss"].get<double>();
  };
  const double exact = loss({"--precision", "float32"});
  CHECK(loss({}) == exact);
  for (const char* precision : {"bfloat16", "int8"}) {
    CAPTURE(precision);
    const double rounded = loss({"--precision", precision});
    CHECK(rounded != exact);
    CHECK(rounded == Approx(exact).epsilon(0.05));
    CHECK(run_program({"generate", reciter, "--precision", precision}, "?").out == "abc\n");
    CHECK(run_program({"chat", reciter, "--precision", precision}, "?\n").out == "abc\n");
  }
  check_refusal({"generate", reciter, "--precision", "int4"}, 2, "--precision");
}

TEST_CASE("a translator says the same at each precision") {
  const std::string model = HEED_FIXTURES "/format-1/transformer";
  const std::string exact = run_program({"translate", model}, "the fox\n").out;
  REQUIRE(exact.size() > 1);
  for (const char* precision : {"bfloat16", "int8"}) {
    CHECK(run_program({"translate", model, "--precision", precision}, "the fox\n").out == exact);
  }
}

TEST_CASE("a run's precision changes its weights, and a resumed run must keep it") {
  const Workspace work;
  REQUIRE(work.train("float32", {"--steps", "2"}).status == 0);
  for (const char* precision : {"bfloat16", "int8"}) {
    CAPTURE(precision);
    const Arguments flags = {"--steps", "2", "--precision", precision, "--resume"};
    REQUIRE(work.train(precision, flags).status == 0);
    CHECK_THAT(work.train(precision, flags).err, mentions("resumed at step 2"));
    CHECK_THAT(work.train(precision, {"--steps", "2", "--resume"}).err,
               mentions(fmt::format("--precision (was {}, now float32)", precision)));
  }
  CHECK(work.weights("bfloat16") != work.weights("float32"));
}

TEST_CASE("a translator trains with Muon given --muon-rate, and messages name that flag") {
  const Workspace work;
  const auto train = [&](const char* out, const char* rate) {
    return work.train(out, {"--steps", "3", "--muon-rate", rate, "--resume"}, "transformer");
  };
  REQUIRE(train("adamw", "0").status == 0);
  REQUIRE(train("muon", "0.01").status == 0);
  CHECK(work.weights("muon") != work.weights("adamw"));
  CHECK_THAT(train("muon", "0.02").err, mentions("differs in --muon-rate (was 0.01, now 0.02);"));
  CHECK_THAT(train("muon", "0").err, mentions("differs in --muon-rate (was 0.01, now 0);"));
  CHECK_THAT(train("adamw", "0.01").err, mentions("differs in --muon-rate (was 0, now 0.01);"));
  const Arguments wild = {"--steps", "9", "--muon-rate", "1e12", "--weight-decay", "10"};
  CHECK_THAT(work.train("wild", wild, "transformer").err,
             mentions("diverged at --muon-rate 1e+12"));
}
