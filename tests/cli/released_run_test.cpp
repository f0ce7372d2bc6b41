#include <sstream>

#include "datasets/batching.hpp"
#include "nn/safetensors.hpp"
#include "tests/cli/run_program.hpp"
#include "tests/support/tensors.hpp"

namespace {

const std::filesystem::path saved = HEED_FIXTURES "/format-1";

// Repeats the command that made fixtures/format-1/NAME, with --resume, on a copy in `folder`.
ProgramResult resume(const std::string& name, const TemporaryFolder& folder,
                     const std::string& flags) {
  std::filesystem::copy(saved / name, folder / "run");
  std::vector<std::string> arguments{"train", "--train",      saved / "pairs.tsv",
                                     "--out", folder / "run", "--resume"};
  std::string word;
  for (std::istringstream words(flags); words >> word;) arguments.push_back(word);
  return run_program(arguments);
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

  const auto expected = heed::load_tensors(saved / "finished.safetensors").tensors;
  const auto weights = heed::load_tensors(folder / "run" / "model.safetensors").tensors;
  CHECK(heed::testing::agree(heed::each(weights, &heed::NamedTensor::tensor),
                             heed::each(expected, &heed::NamedTensor::tensor), 1e-4F));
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
