// What a model or a search will need is known before it is spent.

#include <cstdint>
#include <string>
#include <vector>

#include "autograd/ops.hpp"
#include "datasets/batching.hpp"
#include "models/decoding/beam.hpp"
#include "models/decoding/sampling.hpp"
#include "models/io/memory_limit.hpp"
#include "models/translation/lines.hpp"
#include "models/translation/parameter_count.hpp"
#include "tests/support/catch.hpp"

using namespace heed;

TEST_CASE("the parameters counted from a config are those of the model") {
  for (int seed = 0; seed < 200; ++seed) {
    Random random(seed);
    const auto pick = [&](int count) { return static_cast<int>(random.below(count)); };
    const auto architecture = static_cast<Architecture>(seed % 5);
    const TranslatorConfig config = {
        .architecture = architecture,
        .vocab_size = 5 + pick(9),
        .embedding_size = 6 + 6 * pick(2),
        .encoder_layers = 1 + pick(3),
        .decoder_layers = 1 + pick(3),
        .tie_embeddings = pick(2) == 0,
        .cell = static_cast<CellType>(pick(3)),
        .hidden_size = 4 + 2 * pick(3),
        .score = static_cast<AttentionScore>(pick(4)),
        .merge = static_cast<Merge>(pick(3)),
        .heads = 1 + pick(3),
        .feed_forward_size = 1 + pick(9),
        .pre_norm = pick(2) == 0,
        .head_key_size = pick(3) + (architecture == Architecture::t5 ? 1 : 0),
        .head_value_size = pick(3),
        .t5 = {.gated = pick(2) == 0, .buckets = 8 + pick(9)}};
    CAPTURE(seed);
    CHECK(detail::parameter_count(config) == make_seq2seq(config)->parameter_count());
  }
}

TEST_CASE("a model that cannot fit in memory is refused before it is built") {
  const TranslatorConfig huge = {.architecture = Architecture::transformer,
                                 .vocab_size = 5,
                                 .embedding_size = 8192,
                                 .encoder_layers = 128,
                                 .decoder_layers = 128,
                                 .heads = 256,
                                 .head_key_size = 256,
                                 .head_value_size = 1024};
  REQUIRE(4.0 * detail::parameter_count(huge) > detail::usable_memory());
  CHECK_THROWS_WITH(make_seq2seq(huge), mentions("out of memory: a model of") && mentions(" GB"));
}

TEST_CASE("a search whose cache is sure to outgrow memory is refused at its start") {
  // Each step adds 4 MB to each hypothesis.
  struct Growing : Seq2Seq {
    DecoderState start(const Ids& /*source*/) const override { return {.tensors = {Tensor()}}; }
    Tensor step(const Ids& previous, DecoderState& state) const override {
      REQUIRE(state.position < 2);
      // So that the test needs no such memory, the first step leaves only one prefix.
      state.tensors[0] = zeros({previous.numel(), state.position + 1, 1 << 20});
      std::vector<float> odds(1100, state.position == 0 ? 0 : 1);
      odds[4] = 1;
      return log(unsqueeze(Tensor(odds), 0));
    }
  } model;
  const SearchLimits long_output = {.min_length = max_target_length};
  CHECK_THROWS_WITH(beam_search(model, pad_with_end({{4}}), {.beam = 1024}, long_output),
                    mentions("out of memory") && mentions("narrower beam"));

  // Each source has 4 MB of state, which every one of its samples would copy.
  struct Wide : Growing {
    DecoderState start(const Ids& source) const override {
      return {.tensors = {zeros({source.size(0), 1 << 20})}};
    }
  } wide;
  if (detail::usable_memory() < 250e9) {
    CHECK_THROWS_WITH(sampling_search(wide, Ids::full({32, 1}, end_token), {.samples = 1024}),
                      mentions("out of memory") && mentions("fewer samples"));
  }
}

TEST_CASE("lines with long outputs are searched in smaller batches") {
  const std::vector<int> lengths(64, 2);
  CHECK(detail::batches_by_length(lengths, 64, 16).size() == 1);
  CHECK(detail::batches_by_length(lengths, 64, 16, [](int) { return 256; }).size() == 8);
}
