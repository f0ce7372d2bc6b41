// The searches on causal models, from ids to ids.

#include "models/decoding/continuation.hpp"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <vector>

#include "tests/support/catch.hpp"
#include "tests/support/language_models.hpp"
#include "tests/support/temporary_folder.hpp"

using namespace heed;
using namespace heed::testing;

namespace {

using TokenLists = std::vector<std::vector<int>>;

// The best of a greedy search, a beam and some samples, for each prompt.
std::vector<std::vector<Hypothesis>> by_every_search(const CausalModel& model,
                                                     const TokenLists& prompts,
                                                     const ContinuationLimits& limits) {
  const auto greedy = greedy_search(model, prompts, limits);
  const auto beams = beam_search(model, prompts, {.beam = 3}, limits);
  const auto samples = sampling_search(
      model, prompts, {.samples = 2, .line_numbers = std::vector<std::int64_t>(prompts.size(), 1)},
      limits);
  std::vector<std::vector<Hypothesis>> all(prompts.size());
  for (std::size_t i = 0; i < all.size(); ++i) all[i] = {greedy[i], beams[i][0], samples[i][1]};
  return all;
}

void check_same_hypotheses(const std::vector<Hypothesis>& a, const std::vector<Hypothesis>& b) {
  REQUIRE(a.size() == b.size());
  for (std::size_t i = 0; i < a.size(); ++i) {
    CAPTURE(i);
    CHECK(a[i].tokens == b[i].tokens);
    CHECK(a[i].log_probability == Approx(b[i].log_probability).margin(1e-3));
    CHECK(a[i].cut == b[i].cut);
  }
}

}  // namespace

TEST_CASE("continuations equal those of transformers, with beams and penalties") {
  const auto model = load_causal_model(HEED_FIXTURES "/generation");
  const auto recorded = nlohmann::json::parse(contents_of(HEED_FIXTURES "/generation.json"));
  const auto prompts = recorded["prompts"].get<TokenLists>();
  for (const nlohmann::json& settings : recorded["cases"]) {
    CAPTURE(settings.dump());
    const ContinuationLimits limits = {
        .max_length = recorded["new_tokens"].get<int>(),
        .min_length = settings.value("min_new_tokens", 0),
        .repetition_penalty = settings.value("repetition_penalty", 1.0F),
        .no_repeat = settings.value("no_repeat_ngram_size", 0)};
    TokenLists found;
    if (settings.contains("num_beams")) {
      const BeamOptions options = {.beam = settings["num_beams"].get<int>(),
                                   .length_penalty = settings.value("length_penalty", 1.0F)};
      for (const auto& list : beam_search(*model, prompts, options, limits)) {
        found.push_back(list[0].tokens);
      }
    } else {
      for (const Hypothesis& best : greedy_search(*model, prompts, limits)) {
        found.push_back(best.tokens);
      }
    }
    CHECK(found == settings["tokens"].get<TokenLists>());
  }
}

// The longer prompt reaches the context first, and its padding must not cut the shorter one short.
TEST_CASE(
    "prompts of 2 and 9 tokens in one batch give what each gives alone, and without a cache") {
  const TokenLists prompts = {{0, 5}, {3, 0, 0, 9, 1, 2, 2, 8, 0}};
  for (const int seed : {1, 2}) {
    const auto model = random_llama(12, 14, seed);
    const ContinuationLimits limits = {.end_tokens = std::vector<int>(seed - 1, 4),
                                       .repetition_penalty = 1.2F};
    const auto together = by_every_search(*model, prompts, limits);
    if (limits.end_tokens.empty()) {
      CHECK(together[0][0].tokens.size() == 13);
      CHECK(together[1][0].tokens.size() == 6);
      CHECK(together[0][0].cut);
    }
    for (std::size_t i = 0; i < prompts.size(); ++i) {
      check_same_hypotheses(together[i], by_every_search(*model, {prompts[i]}, limits)[0]);
      const UseReference twins;
      check_same_hypotheses(together[i], by_every_search(*model, {prompts[i]}, limits)[0]);
    }
  }
}

TEST_CASE("a continuation's log-probability is the model's own, whatever the penalty") {
  const auto model = random_llama(6, 32);
  const std::vector<int> prompt = {0, 1, 0};
  const auto found = by_every_search(*model, {prompt},
                                     {.max_length = 8, .end_tokens = {2}, .repetition_penalty = 2});
  for (const Hypothesis& hypothesis : found[0]) {
    std::vector<int> all = prompt;
    all.insert(all.end(), hypothesis.tokens.begin(), hypothesis.tokens.end());
    if (!hypothesis.cut) all.push_back(2);
    const Tensor log_p = log_softmax(model->logits(unsqueeze(Ids(all), 0)));
    double total = 0;
    for (int t = 3; t < std::ssize(all); ++t) total += log_p.at({0, t - 1, all[t]});
    CHECK(hypothesis.log_probability == Approx(total).margin(1e-3));
  }
}

TEST_CASE("a prompt is read once and in chunks, and a model may ignore the cache") {
  WatchedModel model(random_llama(12, 700));
  std::vector<int> prompt(600);
  for (int i = 0; i < 600; ++i) prompt[i] = i * i % 11;
  const auto cached = greedy_search(model, {prompt}, {.max_length = 3});
  CHECK(model.lengths == std::vector<int>{512, 88, 1, 1});
  model.ignores_cache = true;
  check_same_hypotheses(greedy_search(model, {prompt}, {.max_length = 3}), cached);
}

TEST_CASE("a prompt or a limit that cannot work is refused before the model runs") {
  const WatchedModel model(random_llama(12, 4));
  CHECK_THROWS_WITH(greedy_search(model, {{1}, {1, 2, 3, 4, 5}}),
                    mentions("5 tokens, and the model's context is 4"));
  CHECK_THROWS_WITH(greedy_search(model, TokenLists(1)), mentions("at least one token"));
  CHECK_THROWS_WITH(greedy_search(model, {{1, 12}}), mentions("12 is not among 12"));
  CHECK_THROWS_WITH(greedy_search(model, {{1, 2}}, {.end_tokens = {-1}}), mentions("end token -1"));
  CHECK_THROWS_WITH(greedy_search(model, {{1, 2}}, {.max_length = 0}), mentions("max_length"));
  CHECK_THROWS_WITH(greedy_search(model, {{1, 2}}, {.repetition_penalty = 0}),
                    mentions("repetition_penalty"));
  CHECK(greedy_search(model, {}).empty());
  CHECK(model.lengths.empty());
  CHECK(greedy_search(model, {{1, 2, 3, 4}})[0].tokens.size() == 1);
}
