// Which hypotheses a beam returns, and when it stops.

#include "models/decoding/beam.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <map>
#include <numeric>
#include <string>
#include <vector>

#include "datasets/batching.hpp"
#include "models/translation/translate.hpp"
#include "tests/models/table_model.hpp"
#include "tests/support/catch.hpp"

using namespace heed;
using heed::testing::TableModel;

namespace {

using Tokens = std::vector<int>;

const Ids any_source = pad_with_end({{4}});

void sort_and_keep(std::vector<Hypothesis>& list, int count) {
  std::ranges::stable_sort(list, std::greater(), &Hypothesis::score);
  list.resize(std::min<std::size_t>(list.size(), count));
}

void check_same_list(const std::vector<Hypothesis>& found,
                     const std::vector<Hypothesis>& expected) {
  REQUIRE(found.size() == expected.size());
  for (std::size_t i = 0; i < found.size(); ++i) {
    CHECK(found[i].tokens == expected[i].tokens);
    CHECK(found[i].score == Approx(expected[i].score).margin(1e-4));
  }
}

// Peaked odds for the end token and each token after it, which depend on the whole prefix.
TableModel::Odds random_odds(int seed, int vocab) {
  return [=](const Tokens& prefix) {
    std::uint64_t stream = 1;
    for (int token : prefix) stream = stream * vocab + token;
    Random random(seed, stream);
    std::vector<float> odds(vocab);
    for (int token = end_token; token < vocab; ++token) odds[token] = std::exp(2 * random.normal());
    return odds;
  };
}

// The rule of GenerationMixin._beam_search in `transformers` 5, with early_stopping=False, in its
// plainest form: every extension is sorted. The last step must end, as it does in heed.
std::vector<Hypothesis> by_transformers_rule(const TableModel::Odds& odds_after,
                                             const BeamOptions& options, int max_length) {
  std::vector<Hypothesis> running(1), finished;
  for (int length = 1; length <= max_length; ++length) {
    std::vector<Hypothesis> candidates;
    for (const Hypothesis& prefix : running) {
      const std::vector<float> odds = odds_after(prefix.tokens);
      const double total = std::accumulate(odds.begin(), odds.end(), 0.0);
      for (int token = end_token; token < std::ssize(odds); ++token) {
        if (length == max_length && token != end_token) break;
        Hypothesis& longer = candidates.emplace_back(prefix);
        longer.tokens.push_back(token);
        longer.score += std::log(odds[token] / total);
      }
    }
    sort_and_keep(candidates, 2 * options.beam);

    const double penalty = std::pow(length, options.length_penalty);
    running.clear();
    for (int rank = 0; rank < std::ssize(candidates); ++rank) {
      Hypothesis& candidate = candidates[rank];
      if (candidate.tokens.back() != end_token) {
        running.push_back(candidate);
      } else if (rank < options.beam) {
        candidate.tokens.pop_back();
        candidate.score /= penalty;
        finished.push_back(candidate);
      }
    }
    sort_and_keep(running, options.beam);
    sort_and_keep(finished, options.beam);
    if (running.empty() || (std::ssize(finished) == options.beam &&
                            running.front().score / penalty <= finished.back().score)) {
      break;
    }
  }
  sort_and_keep(finished, options.n_best);
  return finished;
}

}  // namespace

TEST_CASE("an n-best list has the best hypotheses, not the first to end") {
  const TableModel model(9, {{{4}, 0.50F}, {{5, 6, 7}, 0.41F}, {{5, 8}, 0.09F}});
  const auto list = beam_search(model, any_source, {2, 2, 0})[0];
  REQUIRE(list.size() == 2);
  CHECK(std::exp(list[0].log_probability) == Approx(0.50));
  CHECK(std::exp(list[1].log_probability) == Approx(0.41));

  const auto penalised = beam_search(model, any_source, {2, 2, 1})[0];
  check_same_list(penalised, {{{5, 6, 7}, 0, std::log(0.41) / 4}, {{4}, 0, std::log(0.50) / 2}});
}

// The 12 sentences repeat one of two tokens, so a step has at most 4 extensions and a beam of 4
// drops none. Only stopping too soon can lose one. With a length penalty, no rule that stops before
// the limit is exact, so there the beam has room for all 12.
TEST_CASE("a beam that drops no prefix returns the list of exhaustive search") {
  for (int seed = 0; seed < 60; ++seed) {
    Random random(seed);
    std::map<Tokens, float> sentences;
    double total = 0;
    for (int i = 0; i < 12; ++i) {
      total += sentences[Tokens(1 + i / 2, 4 + i % 2)] = std::exp(random.normal());
    }
    const TableModel model(6, sentences);
    for (const float penalty : {0.0F, 0.6F, 2.0F}) {
      const BeamOptions options = {penalty == 0 ? 4 : 12, 1 + seed % 4, penalty};
      CAPTURE(seed, penalty);
      std::vector<Hypothesis> all;
      all.reserve(sentences.size());
      for (const auto& [tokens, weight] : sentences) {
        all.push_back({tokens, 0, std::log(weight / total) / std::pow(tokens.size() + 1, penalty)});
      }
      sort_and_keep(all, options.n_best);
      check_same_list(beam_search(model, any_source, options, {.max_length = 7})[0], all);
    }
  }
}

TEST_CASE("a beam's list is that of the rule in transformers, with and without a length penalty") {
  for (int seed = 0; seed < 150; ++seed) {
    // The wide ones need more of a prefix's tokens than are ranked at first.
    const int beam = seed % 25 == 0 ? 40 : 1 + seed % 5, vocab = beam == 40 ? 40 : 7;
    const BeamOptions options = {beam, seed % 2 == 0 ? beam : 1, (seed % 3) * 0.75F};
    CAPTURE(seed);
    const TableModel model(random_odds(seed, vocab));
    check_same_list(beam_search(model, any_source, options, {.min_length = 1, .max_length = 8})[0],
                    by_transformers_rule(model.odds, options, 8));
  }
}

TEST_CASE("a beam stops as soon as its list cannot change") {
  const TableModel model(6, {{{4}, 0.99F}, {Tokens(10, 5), 0.01F}});
  CHECK(beam_search(model, any_source, {.length_penalty = 0})[0][0].tokens == Tokens{4});
  CHECK(model.steps == 2);
}

TEST_CASE("an n-best list has distinct texts, however many spellings each has") {
  // A space at the end adds a token and no text.
  const Tokenizer tokenizer = Tokenizer::train({"a b c"}, {.kind = TokenKind::character});
  const int space = tokenizer.encode("a b")[1];
  const auto id = [&](const char* letter) { return tokenizer.encode(letter)[0]; };
  const TableModel model(tokenizer.size(), {{{id("a")}, 0.25F},
                                            {{id("a"), space}, 0.45F},
                                            {{id("b"), id("b"), id("b")}, 0.2F},
                                            {{id("c")}, 0.1F}});
  const auto list =
      translate(model, tokenizer, {"a"}, {.beam = 4, .length_penalty = 0, .n_best = 3})[0].n_best;
  CHECK(each(list, &Candidate::text) == std::vector<std::string>{"a", "bbb", "c"});
  CHECK(std::exp(list[0].log_probability) == Approx(0.45));
}

TEST_CASE("a caller can abandon a translation between its steps") {
  const Tokenizer tokenizer = Tokenizer::train({"a"}, {.kind = TokenKind::word});
  const TableModel model(tokenizer.size(), {{Tokens(10, 4), 1.0F}});
  const auto stop = [&] {
    if (model.steps == 3) throw Error("enough");
  };
  CHECK_THROWS_WITH(translate(model, tokenizer, {"a"}, {.before_step = stop}), "enough");
  CHECK(model.steps == 3);
}
