#include "tests/cli/run_program.hpp"
#include "tests/support/catch.hpp"

TEST_CASE("info describes the folders of causal models, and sharded ones") {
  // GPT-2's stored masks are not parameters.
  CHECK_THAT(run_program({"info", HEED_FIXTURES "/causal/gpt2"}).out,
             mentions("model: gpt2\nparameters: 1194\ntokens: none") && mentions("wte.weight"));
  CHECK_THAT(run_program({"info", HEED_FIXTURES "/causal/llama-sharded"}).out,
             mentions("model: llama") && mentions("model.embed_tokens.weight") &&
                 mentions("model.norm.weight"));
  CHECK_THAT(run_program({"info", HEED_FIXTURES "/t5-version-5"}).out,
             mentions("model: t5") && mentions("vocabulary: 136"));
}
