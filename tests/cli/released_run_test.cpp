#include <sstream>

#include "datasets/batching.hpp"
#include "nn/io/safetensors.hpp"
#include "tests/cli/run_program.hpp"
#include "tests/support/tensors.hpp"

namespace {

const std::filesystem::path saved = HEED_FIXTURES "/format-1";

// Repeats the command that made the folder `run`, with --resume, on a copy in `folder`.
ProgramResult resume(const std::filesystem::path& run, const TemporaryFolder& folder,
                     const std::string& flags, const std::vector<std::string>& more = {}) {
  std::filesystem::copy(saved / run, folder / "run");
  std::vector<std::string> arguments{"train", "--train",      saved / "pairs.tsv",
                                     "--out", folder / "run", "--resume"};
  std::string word;
  for (std::istringstream words(flags); words >> word;) arguments.push_back(word);
  arguments.insert(arguments.end(), more.begin(), more.end());
  return run_program(arguments);
}

// Another kind of CPU rounds differently.
void check_same_weights(const std::filesystem::path& found, const std::filesystem::path& expected) {
  const auto tensors_in = [](const std::filesystem::path& path) {
    return heed::each(heed::load_tensors(path).tensors, &heed::NamedTensor::tensor);
  };
  CHECK(heed::testing::agree(tensors_in(found), tensors_in(expected), 1e-4F));
}

}  // namespace

// The folder is as it stood at step 20, and finished.safetensors is the model of the unbroken run.
// A new default or config key must not stop it from resuming.
TEST_CASE("a run that format 1 left unfinished resumes to the same model") {
  const TemporaryFolder folder;
  const ProgramResult result =
      resume("run", folder,
             "--model rnn-attention --tokens word --embedding-size 4 --hidden-size 4 "
             "--steps 30 --validate-every 20 --average 2");
  CHECK_THAT(result.err, mentions("resumed at step 20"));
  REQUIRE(result.status == 0);
  check_same_weights(folder / "run/model.safetensors", saved / "finished.safetensors");
}

// Its subwords are those of SentencePiece 0.1.97.
TEST_CASE("a run with subwords that format 1 saved resumes under any SentencePiece") {
  const TemporaryFolder folder;
  const ProgramResult result =
      resume("run-subwords", folder,
             "--model transformer --vocab-size 320 --embedding-size 4 --heads 1 "
             "--feed-forward-size 4 --encoder-layers 1 --decoder-layers 1 --steps 10");
  CHECK_THAT(result.err, mentions("resumed at step 10"));
  CHECK(result.status == 0);
}

// Release 1.0 was interrupted in each of these runs, and then resumed a copy to its end. A budget
// in minutes keeps the steps that 1.0 planned for it.
TEST_CASE("runs that 1.0 left with a budget in minutes or a config file resume to the same model") {
  const std::filesystem::path runs = HEED_FIXTURES "/released-runs";
  const std::string name = GENERATE("minutes", "config");
  const TemporaryFolder folder;
  const ProgramResult result =
      name == "config" ? resume(runs / name, folder, "", {"--config", runs / "run.toml"})
                       : resume(runs / name, folder,
                                "--model rnn --tokens word --embedding-size 4 --hidden-size 4 "
                                "--minutes 0.001 --validate-every 10 --keep last");
  CHECK_THAT(result.err, mentions("resumed at step") && !mentions("plan changes"));
  REQUIRE(result.status == 0);
  check_same_weights(folder / "run/model.safetensors", runs / (name + "-finished.safetensors"));
  CHECK(contents_of(folder / "run/config.json") == contents_of(runs / name / "config.json"));
}

TEST_CASE("a run that 1.0 left names the flag that a resume changed") {
  const TemporaryFolder folder;
  const ProgramResult result =
      resume("run", folder,
             "--model rnn-attention --tokens word --embedding-size 4 --hidden-size 4 "
             "--steps 31 --validate-every 20 --average 2 --decay cosine");
  CHECK(result.status == 1);
  CHECK_THAT(result.err,
             mentions("in --decay (was linear, now cosine), --steps (was 30, now 31);"));
}

TEST_CASE("a run in which 1.0 learned a header row resumes with --no-header, and is told so") {
  const std::filesystem::path runs = HEED_FIXTURES "/released-runs";
  const TemporaryFolder folder;
  std::filesystem::copy(runs / "header", folder / "run");
  std::vector<std::string> command = {"train", "--train",      runs / "header.tsv",
                                      "--out", folder / "run", "--resume"};
  command.insert(command.end(), {"--model=rnn", "--tokens=word", "--embedding-size=2",
                                 "--hidden-size=2", "--hold-out=0", "--steps=2"});
  CHECK_THAT(run_program(command).err, mentions("data (was 3 pairs") && mentions("--no-header"));
  command.emplace_back("--no-header");
  CHECK_THAT(run_program(command).err, mentions("resumed at step 2"));
}
