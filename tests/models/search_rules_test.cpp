// The searches' rules, on models whose probabilities are known.

#include <algorithm>
#include <cmath>
#include <limits>
#include <set>

#include "autograd/ops.hpp"
#include "datasets/batching.hpp"
#include "models/decoding/beam.hpp"
#include "models/decoding/forced.hpp"
#include "models/decoding/greedy.hpp"
#include "models/decoding/mbr.hpp"
#include "models/decoding/sampling.hpp"
#include "tests/support/catch.hpp"

using namespace heed;

namespace {

using Tokens = std::vector<int>;

// The next token's odds depend only on the step: row t, or the last row.
struct Scripted : Seq2Seq {
  explicit Scripted(const std::vector<std::vector<float>>& odds) {
    for (const std::vector<float>& row : odds) script.push_back(unsqueeze(log(Tensor(row)), 0));
  }
  DecoderState start(const Ids& source) const override { return {{{.keys = to_tensor(source)}}}; }
  Tensor step(const Ids& previous, DecoderState& state) const override {
    sources_seen.push_back(state.memories[0].keys.size(0));
    const Tensor& row = script[std::min<std::size_t>(state.position, script.size() - 1)];
    return previous.numel() == 1 ? row : expand(row, {previous.numel(), row.size(1)});
  }

  std::vector<Tensor> script;
  mutable std::vector<int> sources_seen;  // at each step
};

const Ids one_source = pad_with_end({{4}});

std::vector<Hypothesis> by_every_search(const Seq2Seq& model, const SearchLimits& limits) {
  return {greedy_search(model, one_source, limits)[0],
          beam_search(model, one_source, {.beam = 3}, limits)[0][0],
          sampling_search(model, one_source, {}, limits)[0][0]};
}

}  // namespace

TEST_CASE("a result has text even if the model prefers to end, pad or write blanks") {
  const Scripted model({{1e9, 0, 1e9, 1e8, 1e6, 1}});  // 4 is blank
  const std::vector<float> before = model.script[0].to_vector();
  const SearchLimits limits = {.max_length = 4, .blank_tokens = {4}};
  for (const Hypothesis& h : by_every_search(model, limits)) {
    CHECK(std::count(h.tokens.begin(), h.tokens.end(), 5) == 1);
  }
  CHECK(greedy_search(model, one_source, limits)[0].tokens == Tokens{4, 4, 5});
  CHECK(greedy_search(model, one_source)[0].tokens == Tokens{4});
  CHECK(greedy_search(model, one_source, {.min_length = 1})[0].tokens.empty());
  CHECK(model.script[0].to_vector() == before);  // which step() handed out without a copy
}

TEST_CASE("lengths count steps, and a finished source leaves the batch") {
  const Scripted eager({{0, 0, 0, 9, 1, 1}}), endless({{0, 0, 0, 1e-9, 1, 1}});
  for (const Scripted* model : {&eager, &endless}) {
    for (const Hypothesis& h : by_every_search(*model, {.min_length = 16, .max_length = 16})) {
      CHECK(h.tokens.size() == 15);
    }
    CHECK(model->sources_seen.size() == 3 * 16);
  }

  endless.sources_seen.clear();
  const auto results = beam_search(endless, pad_with_end({{4}, {4, 4}}), {.beam = 2});
  CHECK(results[0][0].tokens.size() == 13);
  CHECK(results[1][0].tokens.size() == 15);
  std::vector<int> expected(14, 2);
  expected.insert(expected.end(), 2, 1);
  CHECK(endless.sources_seen == expected);
}

TEST_CASE("poor hypotheses that end early do not stop a beam") {
  const std::vector<float> go_on = {0, 0, 0, 0.01, 0.99, 0}, stop = {0, 0, 0, 1, 0, 0};
  const Scripted model({go_on, go_on, go_on, go_on, go_on, go_on, stop});
  CHECK(beam_search(model, one_source, {.beam = 2})[0][0].tokens == Tokens(6, 4));
}

TEST_CASE("samples follow the distribution that the options describe") {
  const Scripted model({{5, 0, 5, 0, 0.15, 0.5, 0.05, 0.3}, {0, 0, 0, 1, 0, 0, 0, 0}});
  const auto check = [&](SamplingOptions options, const std::vector<double>& odds) {
    options.samples = 1000;
    std::vector<double> shares(4);
    for (const auto& samples : sampling_search(model, pad_with_end({{4}, {4}, {4}}), options)) {
      for (const Hypothesis& sample : samples) shares.at(sample.tokens.at(0) - 4) += 1.0 / 3000;
    }
    const double total = odds[0] + odds[1] + odds[2] + odds[3];
    for (int i = 0; i < 4; ++i) {
      CHECK(shares[i] == Approx(odds[i] / total).margin(odds[i] == 0 ? 0 : 0.03));
    }
  };
  check({}, {0.15, 0.5, 0.05, 0.3});
  check({.temperature = 0.5}, {0.0225, 0.25, 0.0025, 0.09});
  check({.top_k = 3}, {0.15, 0.5, 0, 0.3});
  check({.top_k = 100}, {0.15, 0.5, 0.05, 0.3});
  check({.top_p = 0.82}, {0.15, 0.5, 0, 0.3});
  check({.top_k = 3, .top_p = 0.82}, {0, 0.5, 0, 0.3});  // top-p sees what top-k left
  check({.temperature = 0.5, .top_p = 0.6}, {0, 1, 0, 0});
}

TEST_CASE("a wide nucleus is cut at the right token, and seeds and lines draw differently") {
  std::vector<float> even(204, 1);
  std::fill_n(even.begin(), 4, 0);
  const Scripted model({even, std::vector<float>(204, 1)});
  const auto draw = [&](std::uint64_t seed, int line) {
    const SamplingOptions options = {
        .samples = 1000, .top_p = 0.2475, .seed = seed, .line_numbers = {line}};
    const auto results = sampling_search(model, one_source, options, {.max_length = 2});
    Tokens firsts;
    for (const Hypothesis& sample : results[0]) firsts.push_back(sample.tokens[0]);
    return firsts;
  };
  const Tokens firsts = draw(1, 1);
  CHECK(*std::max_element(firsts.begin(), firsts.end()) == 53);  // 50 of the 200, from 4
  CHECK(draw(1, 1) == firsts);
  CHECK(draw(2, 1) != firsts);
  CHECK(draw(1, 2) != firsts);
}

TEST_CASE("minimum Bayes risk ranks by expected utility") {
  const auto text_of = [](const Tokens& tokens) { return std::string(tokens.size(), 'a'); };
  const Utility nearness = [](const std::string& candidate, const std::string& reference) {
    const double excess = static_cast<double>(candidate.size()) - reference.size();
    return excess > 0 ? -excess : 2 * excess;  // too short is worse than too long
  };
  const Hypothesis one = {{4}, -1000 + std::log(8)}, two = {{4, 4}, -1000},
                   four = {Tokens(4, 4), -1000};
  const std::vector<Hypothesis> samples = {four, one, two, two, one, two};

  const auto equal = minimum_bayes_risk(samples, text_of, {nearness});
  REQUIRE(equal.size() == 3);
  CHECK(equal[0].tokens == two.tokens);
  CHECK(equal[0].score == Approx(-(2 * 1 + 4) / 6.0));
  CHECK(equal[0].log_probability == two.log_probability);
  CHECK(equal[2].score == Approx(-(3 * 2 + 6) / 6.0));

  const auto weighted = minimum_bayes_risk(samples, text_of, {nearness, MbrWeights::probability});
  CHECK(weighted[0].tokens == one.tokens);
  CHECK(weighted[0].score == Approx(-(0.1 * 2 + 0.1 * 6)));

  // The values of sacreBLEU and rouge-score.
  const std::string candidate = "the cat sat down", reference = "the cat sat on the mat";
  CHECK(chrf_utility(candidate, reference) == Approx(48.68).margin(0.01));
  CHECK(bleu_utility(candidate, reference) == Approx(36.06).margin(0.01));
  CHECK(rouge_utility(candidate, reference) == Approx(60.00).margin(0.01));
}

TEST_CASE("searches refuse broken models and bad options") {
  const float nan = std::numeric_limits<float>::quiet_NaN();
  const auto all_refuse = [](const Seq2Seq& model, const SearchLimits& limits, const char* cause) {
    CHECK_THROWS_WITH(greedy_search(model, one_source, limits), mentions(cause));
    CHECK_THROWS_WITH(beam_search(model, one_source, {}, limits), mentions(cause));
    CHECK_THROWS_WITH(sampling_search(model, one_source, {}, limits), mentions(cause));
  };
  for (int place : {0, 4, 17, 39}) {
    for (float broken : {nan, std::numeric_limits<float>::infinity()}) {
      Scripted model({std::vector<float>(40, 1)});
      model.script[0].mutable_data()[place] = broken;
      all_refuse(model, {}, "NaN");
      CHECK_THROWS_WITH(score_targets(model, one_source, one_source), mentions("NaN"));
    }
  }
  all_refuse(Scripted({{1, 0, 1, 0, 0}}), {}, "probability 0");
  all_refuse(Scripted({{1, 1}}), {}, "[1, 2]");

  const Scripted model({{1, 1, 1, 1, 1}});
  all_refuse(model, {.min_length = 0}, "min_length");
  all_refuse(model, {.min_length = 5, .max_length = 4}, "max_length");
  all_refuse(model, {.blank_tokens = {5}}, "blank token 5");
  CHECK_THROWS_WITH(beam_search(model, one_source, {.beam = 1025}), mentions("1024"));
  CHECK_THROWS_WITH(beam_search(model, one_source, {.beam = 2, .n_best = 3}), mentions("n_best"));
  CHECK_THROWS_WITH(beam_search(model, one_source, {.length_penalty = nan}), mentions("penalty"));
  CHECK_THROWS_WITH(sampling_search(model, one_source, {.samples = 1025}), mentions("1024"));
  CHECK_THROWS_WITH(sampling_search(model, one_source, {.temperature = -1}),
                    mentions("temperature"));
  CHECK_THROWS_WITH(sampling_search(model, one_source, {.top_p = 0}), mentions("top_p"));
  CHECK_THROWS_WITH(greedy_search(model, Ids({4, 3})), mentions("[2]"));
  CHECK_THROWS_WITH(score_targets(model, one_source, pad_with_end({{9}})), mentions("id 9"));
  CHECK(beam_search(model, Ids::full({0, 1}, 0)).empty());
}

TEST_CASE("no run of tokens comes twice when repeats are forbidden") {
  const Scripted stuck({{0, 0, 0, 1e-9, 1000, 10, 1}});
  CHECK(greedy_search(stuck, one_source, {.max_length = 9, .no_repeat = 1})[0].tokens ==
        Tokens{4, 5, 6});
  CHECK(greedy_search(stuck, one_source, {.max_length = 6, .no_repeat = 2})[0].tokens ==
        Tokens{4, 4, 5, 4, 6});
  for (int n = 1; n <= 4; ++n) {
    for (const Hypothesis& h : by_every_search(stuck, {.max_length = 30, .no_repeat = n})) {
      std::set<Tokens> runs;
      for (auto run = h.tokens.begin(); h.tokens.end() - run >= n; ++run) {
        CHECK(runs.emplace(run, run + n).second);
      }
      CHECK(!runs.empty());
    }
  }
  CHECK_THROWS_WITH(greedy_search(stuck, one_source, {.no_repeat = -1}), mentions("no_repeat"));
}

TEST_CASE("word dropout hides only text, and only in training") {
  const Ids tokens = pad_with_end({Tokens(1000, 7), {}});
  CHECK(drop_words(tokens, 0.5F).values() == tokens.values());
  const Training training(1);
  const Tokens dropped = drop_words(tokens, 0.25F).values();
  CHECK(std::ranges::count(dropped, unknown_token) == Approx(250).margin(50));
  CHECK(std::equal(dropped.begin() + 1000, dropped.end(), tokens.values().begin() + 1000));
}

TEST_CASE("a search keeps a decoder's ids with their hypotheses, and checks its rows") {
  // It copies its source.
  struct Copier : Seq2Seq {
    DecoderState start(const Ids& source) const override {
      return {.tensors = {extra}, .ids = {source}};
    }
    Tensor step(const Ids& /*previous*/, DecoderState& state) const override {
      const Ids& source = state.ids[0];
      return 9 * one_hot(select(source, 1, std::min(state.position, source.size(1) - 1)), 8);
    }
    Tensor extra;
  } model;
  const std::vector<Tokens> sources = {{4}, {7, 5, 6}, {6, 6}};
  const auto results = beam_search(model, pad_with_end(sources), {.beam = 3});
  for (std::size_t i = 0; i < sources.size(); ++i) CHECK(results[i][0].tokens == sources[i]);

  model.extra = zeros({1, 3, 5});
  CHECK_THROWS_WITH(beam_search(model, pad_with_end(sources)), mentions("tensors[0] is [1, 3, 5]"));
}
