#include "datasets/batching.hpp"
#include "nn/safetensors.hpp"
#include "tests/cli/run_program.hpp"
#include "tests/support/tensors.hpp"

// fixtures/format-1/run is this command's folder as it stood at step 20, and finished.safetensors
// is the model of the unbroken run. A new default or config key must not stop it from resuming.
TEST_CASE("a run that format 1 left unfinished resumes to the same model") {
  const std::filesystem::path saved = HEED_FIXTURES "/format-1";
  const TemporaryFolder folder;
  std::filesystem::copy(saved / "run", folder / "run");
  const ProgramResult result = run_program({"train",
                                            "--model",
                                            "rnn-attention",
                                            "--train",
                                            saved / "pairs.tsv",
                                            "--out",
                                            folder / "run",
                                            "--tokens",
                                            "word",
                                            "--embedding-size",
                                            "4",
                                            "--hidden-size",
                                            "4",
                                            "--steps",
                                            "30",
                                            "--validate-every",
                                            "20",
                                            "--average",
                                            "2",
                                            "--resume"});
  CHECK_THAT(result.err, mentions("resumed at step 20"));
  REQUIRE(result.status == 0);

  const auto expected = heed::load_tensors(saved / "finished.safetensors").tensors;
  const auto weights = heed::load_tensors(folder / "run" / "model.safetensors").tensors;
  CHECK(heed::testing::agree(heed::each(weights, &heed::NamedTensor::tensor),
                             heed::each(expected, &heed::NamedTensor::tensor), 1e-4F));
}
