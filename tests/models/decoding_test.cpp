// What every search promises, for each architecture and for a model of a user's own.

#include <algorithm>
#include <cmath>

#include "autograd/ops.hpp"
#include "datasets/batching.hpp"
#include "models/decoding/beam.hpp"
#include "models/decoding/forced.hpp"
#include "models/decoding/greedy.hpp"
#include "models/decoding/sampling.hpp"
#include "models/translation/config.hpp"
#include "nn/dot_attention.hpp"
#include "nn/embedding.hpp"
#include "tests/support/catch.hpp"

using namespace heed;

namespace {

using Tokens = std::vector<int>;

constexpr int vocab = 7;  // so a result is made of unknown_token, 4, 5 and 6
constexpr int users_model = 4;

// Only start() and step(), with no cache: it attends to all that it has written, then the source.
struct UsersModel : Seq2Seq {
  Embedding embed = child("embed", Embedding(vocab, 8));
  DotAttention back = child("back", DotAttention());
  DotAttention across = child("across", DotAttention());
  Linear output = child("output", Linear(8, vocab));

  DecoderState start(const Ids& source) const override {
    return {{across.prepare(embed(source), source != pad_token)}, {Tensor()}};
  }
  Tensor step(const Ids& previous, DecoderState& state) const override {
    const Tensor x = embed(previous) + std::sin(static_cast<float>(state.position));
    Tensor& past = state.tensors[0];
    past = past.defined() ? concat({past, unsqueeze(x, 1)}, 1) : unsqueeze(x, 1);
    const Tensor query = dropout(tanh(back(x, back.prepare(past)).context), 0.5F);
    return output(query + across(query, state.memories[0]).context);
  }
};

// `kind` is an Architecture or users_model. Large weights make its choices depend on its input.
std::unique_ptr<Seq2Seq> random_model(int kind, int seed) {
  std::unique_ptr<Seq2Seq> model = std::make_unique<UsersModel>();
  if (kind != users_model) {
    model = make_seq2seq({.architecture = static_cast<Architecture>(kind),
                          .vocab_size = vocab,
                          .embedding_size = 8,
                          .encoder_layers = 2,
                          .decoder_layers = 2,
                          .dropout = 0.3F,
                          .tie_embeddings = false,
                          .cell = seed % 2 == 0 ? CellType::gru : CellType::lstm,
                          .hidden_size = 8,
                          .heads = 2,
                          .feed_forward_size = 8});
  }
  Random random(seed);
  for (Tensor& p : model->parameters()) p.copy_from(randn(p.shape(), random) * 0.6F);
  return model;
}

const std::vector<Tokens> sources = {
    {4, 5, 6, 4, 1}, {6}, {5, 5, 4}, {4, 6, 6, 5, 4, 5, 6}, {5, 1}};

// By way of Seq2Seq::logits(), which the built-in models compute without step().
std::vector<double> uncached_scores(const Seq2Seq& model, const Tokens& source,
                                    const std::vector<Tokens>& targets) {
  const Inference inference;
  const Ids target = pad_with_end(targets);
  const Ids repeated = pad_with_end(std::vector<Tokens>(targets.size(), source));
  const Tensor log_p = log_softmax(model.logits(repeated, target));
  std::vector<double> scores(targets.size());
  for (int b = 0; b < target.size(0); ++b) {
    for (int t = 0; t <= static_cast<int>(targets[b].size()); ++t) {
      scores[b] += log_p.at({b, t, target[b * target.size(1) + t]});
    }
  }
  return scores;
}

std::vector<Tokens> tokens_of(const std::vector<Hypothesis>& hypotheses) {
  std::vector<Tokens> tokens;
  tokens.reserve(hypotheses.size());
  for (const Hypothesis& hypothesis : hypotheses) tokens.push_back(hypothesis.tokens);
  return tokens;
}

}  // namespace

TEST_CASE("an exhaustive beam equals brute force") {
  const int kind = GENERATE(range(0, 5));
  const float penalty = GENERATE(0.0F, 1.0F);
  CAPTURE(kind, penalty);
  const auto model = random_model(kind, 1);

  std::vector<Tokens> all = {{}};  // every sentence of up to three tokens
  for (std::size_t i = 0; all[i].size() < 3; ++i) {
    for (int token : {unknown_token, 4, 5, 6}) {
      Tokens longer = all[i];
      longer.push_back(token);
      all.push_back(longer);
    }
  }
  const int count = static_cast<int>(all.size());
  const auto found = beam_search(*model, pad_with_end({sources[0], sources[1]}),
                                 {count, count, penalty}, {.min_length = 1, .max_length = 4});
  for (int b = 0; b < 2; ++b) {
    std::vector<double> scores = uncached_scores(*model, sources[b], all);
    for (int i = 0; i < count; ++i) scores[i] /= std::pow(all[i].size() + 1, penalty);
    CHECK(found[b][0].tokens ==
          all[std::max_element(scores.begin(), scores.end()) - scores.begin()]);
    std::sort(scores.rbegin(), scores.rend());
    REQUIRE(found[b].size() == all.size());
    for (int i = 0; i < count; ++i) CHECK(found[b][i].score == Approx(scores[i]).margin(1e-4));
  }
}

TEST_CASE("beam 1, temperature 0, top-k 1 and a tiny top-p equal greedy") {
  const int kind = GENERATE(range(0, 5));
  const int seed = GENERATE(2, 3);
  CAPTURE(kind, seed);
  const auto model = random_model(kind, seed);
  const Ids source = pad_with_end(sources);
  const auto greedy = greedy_search(*model, source);

  for (const auto& results : {beam_search(*model, source, {.beam = 1}),
                              beam_search(*model, source, {.beam = 1, .length_penalty = 3}),
                              sampling_search(*model, source, {.temperature = 0}),
                              sampling_search(*model, source, {.temperature = 1e-40F}),
                              sampling_search(*model, source, {.samples = 2, .top_k = 1}),
                              sampling_search(*model, source, {.top_p = 1e-6F})}) {
    for (std::size_t b = 0; b < sources.size(); ++b) {
      CHECK(results[b].back().tokens == greedy[b].tokens);
    }
  }
}

TEST_CASE("results carry the model's own score, and do not depend on the batch") {
  const int kind = GENERATE(range(0, 5));
  const int seed = GENERATE(4, 5);
  CAPTURE(kind, seed);
  const auto model = random_model(kind, seed);
  const Training training(1);  // a search must turn dropout off by itself

  const auto search = [&](const Ids& source, const std::vector<std::int64_t>& lines) {
    auto results = beam_search(*model, source, {.beam = 3, .n_best = 3});
    const auto greedy = greedy_search(*model, source);
    const auto samples = sampling_search(
        *model, source, {.samples = 3, .temperature = 2, .top_k = 4, .line_numbers = lines});
    for (std::size_t b = 0; b < results.size(); ++b) {
      results[b].push_back(greedy[b]);
      results[b].insert(results[b].end(), samples[b].begin(), samples[b].end());
    }
    return results;
  };
  const auto together = search(pad_with_end(sources), {});
  for (int b = 0; b < static_cast<int>(sources.size()); ++b) {
    const std::vector<Tokens> targets = tokens_of(together[b]);
    CHECK(tokens_of(search(pad_with_end({sources[b]}), {b + 1})[0]) == targets);

    const auto expected = uncached_scores(*model, sources[b], targets);
    const Ids repeated = pad_with_end(std::vector<Tokens>(targets.size(), sources[b]));
    const auto forced = score_targets(*model, repeated, pad_with_end(targets));
    for (std::size_t i = 0; i < targets.size(); ++i) {
      CHECK(together[b][i].log_probability == Approx(expected[i]).margin(1e-3));
      CHECK(forced[i] == Approx(expected[i]).margin(1e-3));
      CHECK(!targets[i].empty());
      CHECK(std::all_of(targets[i].begin(), targets[i].end(),
                        [](int token) { return token == unknown_token || token > end_token; }));
    }
  }
}

TEST_CASE("attention weights come for every layer and head") {
  const int kind = GENERATE(range(0, 5));
  CAPTURE(kind);
  const auto layers =
      attention_weights(*random_model(kind, 6), {4, 5, 6, 4, end_token}, {6, 5, end_token});

  std::vector<int> counts(3);  // by AttentionKind
  for (const AttentionWeights& layer : layers) {
    ++counts[static_cast<int>(layer.kind)];
    const bool looks_back = layer.kind == AttentionKind::target_to_target;
    const int heads = kind == static_cast<int>(Architecture::transformer) ? 2 : 1;
    const int queries = layer.kind == AttentionKind::source_to_source ? 5 : 3;
    CHECK(!layer.layer.empty());
    REQUIRE(layer.weights.shape() == Shape{heads, queries, looks_back ? 3 : 5});
    for (float total : sum(layer.weights, 2).to_vector()) CHECK(total == Approx(1));
    if (looks_back) CHECK(layer.weights.at({heads - 1, 1, 2}) == 0);
  }
  const std::vector<std::vector<int>> expected = {
      {0, 0, 0}, {0, 0, 1}, {0, 0, 1}, {2, 2, 2}, {0, 1, 1}};
  CHECK(counts == expected[kind]);
}

TEST_CASE("attention weights are those that the model used") {
  const UsersModel model;
  const Tokens source = {4, 5, 6, end_token};
  const auto layers = attention_weights(model, source, {5, end_token});
  REQUIRE(layers.size() == 2);
  CHECK(layers[1].layer == "across");

  // At the first step there is only start_token to look back at.
  const Tensor query = tanh(model.embed(Ids::full({1}, start_token)));
  const Tensor expected = softmax(matmul(query, model.embed(Ids(source)), {.transpose_b = true}));
  for (int k = 0; k < 4; ++k) {
    CHECK(layers[1].weights.at({0, 0, k}) == Approx(expected.at({0, k})).margin(1e-5));
  }
}
