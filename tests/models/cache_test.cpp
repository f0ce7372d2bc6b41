// Searches with a cache in place, against the same searches without one.

#include "heed/attention.hpp"
#include "models/decoding/beam.hpp"
#include "models/decoding/forced.hpp"
#include "models/decoding/greedy.hpp"
#include "models/decoding/sampling.hpp"
#include "models/language/recurrent_language_model.hpp"
#include "models/language/transformer_language_model.hpp"
#include "models/translation/config.hpp"
#include "nn/hooks.hpp"
#include "tests/support/tensors.hpp"
#include "tests/support/twins.hpp"

using namespace heed;
using namespace heed::testing;

namespace {

// A user's own translator with rotary positions. It reads the source as a prompt, so start() fills
// the cache, padding and all.
struct PromptedDecoder : Seq2Seq {
  Embedding embed = child("embed", Embedding(9, 8));
  std::vector<GroupedQueryAttention> layers =
      children("layers", 2, [] { return GroupedQueryAttention(8, 2, {.key_value_heads = 1}); });
  Linear output = child("output", Linear(8, 9));

  Tensor read(const Ids& tokens, Cache* cache) const {
    const Placement placement = place(tokens, tokens != pad_token, cache);
    Tensor x = embed(tokens);
    for (int i = 0; i < 2; ++i) {
      x = x + 3 * layers[i](x, placement, cache != nullptr ? &cache->layer(i) : nullptr);
    }
    return x;
  }
  DecoderState start(const Ids& source) const override {
    DecoderState state;
    read(source, &cache_of(state));
    return state;
  }
  Tensor step(const Ids& previous, DecoderState& state) const override {
    return output(squeeze(read(unsqueeze(previous, 1), &cache_of(state)), 1));
  }
};

// The same model, reading everything again at each step.
struct RereadingDecoder : Seq2Seq {
  explicit RereadingDecoder(const PromptedDecoder& model) : model(model) {}
  DecoderState start(const Ids& source) const override { return {.ids = {source}}; }
  Tensor step(const Ids& previous, DecoderState& state) const override {
    state.ids[0] = concat({state.ids[0], unsqueeze(previous, 1)}, 1);
    return model.output(select(model.read(state.ids[0], nullptr), 1, -1));
  }
  const PromptedDecoder& model;
};

// A model that passes on only the fields of a state that release 1.0 had.
struct FieldByField : Seq2Seq {
  explicit FieldByField(const Seq2Seq& model) : model(model) {}
  SpecialTokens special_tokens() const override { return model.special_tokens(); }
  DecoderState start(const Ids& source) const override { return model.start(source); }
  Tensor step(const Ids& previous, DecoderState& state) const override {
    DecoderState inner{state.memories, state.tensors, state.ids, state.position};
    Tensor logits = model.step(previous, inner);
    state.tensors = inner.tensors;
    state.ids = inner.ids;
    return logits;
  }
  const Seq2Seq& model;
};

std::vector<Hypothesis> from_every_search(const Seq2Seq& model, const Ids& source) {
  const SearchLimits limits{.min_length = 5, .max_length = 9};
  std::vector<Hypothesis> all = greedy_search(model, source, limits);
  for (const auto& lists : {beam_search(model, source, {.beam = 3, .n_best = 3}, limits),
                            sampling_search(model, source, {.samples = 3, .seed = 1}, limits)}) {
    for (const auto& list : lists) all.insert(all.end(), list.begin(), list.end());
  }
  for (const double score : score_targets(model, source, source)) all.push_back({{}, score});
  return all;
}

void check_same_searches(const Seq2Seq& cached, const Seq2Seq& plain, const Ids& source) {
  const std::vector<Hypothesis> found = from_every_search(cached, source);
  const std::vector<Hypothesis> expected = from_every_search(plain, source);
  REQUIRE(found.size() == expected.size());
  for (std::size_t i = 0; i < found.size(); ++i) {
    CHECK(found[i].tokens == expected[i].tokens);
    CHECK(found[i].log_probability == Approx(expected[i].log_probability).epsilon(1e-4));
  }
}

std::unique_ptr<Seq2Seq> two_layer_translator(Architecture architecture) {
  return make_seq2seq({.architecture = architecture,
                       .vocab_size = 9,
                       .embedding_size = 8,
                       .decoder_layers = 2,
                       .heads = 2,
                       .feed_forward_size = 5,
                       .head_key_size = 4});
}

}  // namespace

TEST_CASE("a user's model with rotary positions uses the cache in every search") {
  manual_seed(1);
  const PromptedDecoder model;
  check_same_searches(model, RereadingDecoder(model), Ids({{4, 5, 6, 3}, {7, 3, 0, 0}}));

  const Ids source({{4, 5, 3}, {8, 7, 3}});
  const auto learned = [&](const Seq2Seq& each) {
    return result_and_gradients([&] { return each.logits(source, source); }, model.parameters());
  };
  CHECK(agree(learned(model), learned(RereadingDecoder(model)), 1e-4F));
}

TEST_CASE("a copy of a decoder's state does not see later writes") {
  manual_seed(2);
  const Inference inference;
  const PromptedDecoder model;
  DecoderState state = model.start(Ids({{4, 5, 3}}));
  const DecoderState before = state;
  const Tensor first = model.step(Ids::full({1}, 6), state);

  DecoderState other = before;
  CHECK(cache_of(other).length() == 3);
  model.step(Ids::full({1}, 7), other);  // into the same place of its own cache
  other = before;
  CHECK(agree(model.step(Ids::full({1}, 6), other), first, 0));
  CHECK(agree(model.step(Ids::full({1}, 8), other), model.step(Ids::full({1}, 8), state), 0));
}

TEST_CASE("translators search in a cache, and keep a plain state for other callers") {
  manual_seed(3);
  const UseReference fused(false);
  const auto model = two_layer_translator(GENERATE(Architecture::transformer, Architecture::t5));
  const Ids source({{4, 5, 6, 3}, {7, 3, 0, 0}});
  check_same_searches(*model, FieldByField(*model), source);

  const Profile profile;
  greedy_search(FieldByField(*model), source);
  CHECK_FALSE(fused_operations(profile).contains("tiled_attention"));
  greedy_search(*model, source);
  CHECK(fused_operations(profile).contains("tiled_attention"));
}

TEST_CASE("translators learn from long sentences in tiles") {
  manual_seed(4);
  const auto model = two_layer_translator(GENERATE(Architecture::transformer, Architecture::t5));
  const Ids source = random_ids({2, 140}, 9), target = random_ids({2, 135}, 9);
  const auto learned = [&] {
    return result_and_gradients([&] { return model->logits(source, target); }, model->parameters());
  };
  const UseReference fused(false);
  const Profile profile;
  const std::vector<Tensor> found = learned();
  CHECK(fused_operations(profile).contains("tiled_attention"));
  CHECK_FALSE(fused_operations(profile).contains("dot_attention"));
  const UseReference twins;
  CHECK(agree(found, learned(), 1e-4F));

  // Step by step, every attention is short, and goes through Attention::operator().
  const Inference inference;
  const UseReference fused_again(false);
  CHECK(agree(FieldByField(*model).logits(source, target), found[0], 1e-4F));
}

TEST_CASE("language models read each token once until their context is full") {
  manual_seed(5);
  const UseReference fused(false);
  const Tokenizer words = Tokenizer::train({"the fox owl ran to barn pond where is"});
  const TransformerLanguageModel transformer({.context = 6, .size = 8, .layers = 2, .heads = 2},
                                             words);
  const RecurrentLanguageModel attentive({6, 4, 6, 2}, words), plain({6, 4, 6, 0}, words);
  for (const LanguageModel* model :
       std::vector<const LanguageModel*>{&transformer, &attentive, &plain}) {
    // The view begins to slide in the middle of the search, or at once.
    check_same_searches(*model, FieldByField(*model), Ids({{4, 5, 3}, {7, 6, 3}}));
    check_same_searches(*model, FieldByField(*model), Ids({{4, 5, 6, 7, 8, 4, 5, 3}}));

    Hooks hooks(*model);
    hooks.keep("embed");
    greedy_search(*model, Ids({{4, 5, 6, 3}}), {.min_length = 6, .max_length = 6});
    std::vector<int> read;
    for (const Tensor& x : hooks.outputs("embed")) read.push_back(x.size(1));
    CHECK(read == std::vector{3, 1, 1, 1, 6, 6});
  }
}
