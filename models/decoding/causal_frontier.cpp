#include "models/decoding/causal_frontier.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numeric>
#include <utility>

#include "autograd/kernels/parallel.hpp"
#include "autograd/ops/index.hpp"
#include "autograd/ops/rearrange.hpp"
#include "models/io/memory_limit.hpp"

namespace heed::detail {
namespace {

using Scores = CausalFrontierOptions::Scores;

// A prompt is read this many tokens at a time, over all its rows. That is enough for the matrix
// products to run at full speed, and it bounds both the memory and the wait after an interruption.
constexpr int prompt_chunk_tokens = 512;

}  // namespace

void check_limits(const ContinuationLimits& limits) {
  if (limits.max_length < 1) fail("max_length must be at least 1, got {}", limits.max_length);
  if (limits.min_length < 0 || limits.min_length > limits.max_length) {
    fail("min_length must be from 0 to max_length, {}, got {}", limits.max_length,
         limits.min_length);
  }
  if (!(limits.repetition_penalty >= 0.01F && limits.repetition_penalty <= 100)) {
    fail("repetition_penalty must be from 0.01 to 100, got {}", limits.repetition_penalty);
  }
  if (limits.no_repeat < 0) fail("no_repeat must not be negative, got {}", limits.no_repeat);
}

CausalFrontier::CausalFrontier(const CausalModel& model,
                               const std::vector<std::vector<int>>& prompts,
                               const ContinuationLimits& limits, CausalFrontierOptions options)
    : model_(model),
      prompts_(prompts),
      limits_(limits),
      options_(std::move(options)),
      vocab_(model.output().weight.size(0)),
      state_(options_.kept != nullptr ? *options_.kept : own_cache_) {
  check_limits(limits);
  const auto check_token = [&](int token, const char* what) {
    if (token < 0 || token >= vocab_) fail("{} {} is not among {} tokens", what, token, vocab_);
  };
  for (int token : limits.end_tokens) check_token(token, "end token");
  // A config may keep a default end token that its vocabulary lacks, and that is never written.
  for (int token : model.token_ids.end) {
    if (token >= 0 && token < vocab_) limits_.end_tokens.push_back(token);
  }

  for (const std::vector<int>& prompt : prompts) {
    if (prompt.empty()) fail("a prompt needs at least one token");
    if (std::ssize(prompt) > model.context()) {
      fail("the prompt has {} tokens, and the model's context is {}", prompt.size(),
           model.context());
    }
    for (int token : prompt) check_token(token, "the prompt's token");
    // The last new token is written but never read, so it needs no position.
    const int room = model.context() - static_cast<int>(prompt.size()) + 1;
    max_lengths_.push_back(std::min(limits.max_length, room));
    prefixes_.push_back({.source = size()});
  }
  if (empty()) return;

  read_sequences(/*interruptible=*/true);
  if (was_interrupted_) {
    prefixes_.clear();
  } else if (options_.copies > 1) {
    std::vector<int> rows;
    for (int b = 0; b < size(); ++b) rows.insert(rows.end(), options_.copies, b);
    reorder_cache(rows);
    own_logits_ = index_select(own_logits_, 0, Ids(rows));
    prefixes_.clear();
    for (int b : rows) prefixes_.push_back({.source = b});
  }
  own_log_probabilities_.resize(size());
}

std::vector<int> CausalFrontier::sequence(int prefix) const {
  std::vector<int> tokens = prompts_[prefixes_[prefix].source];
  tokens.insert(tokens.end(), prefixes_[prefix].tokens.begin(), prefixes_[prefix].tokens.end());
  return tokens;
}

bool CausalFrontier::notice_interruption() {
  was_interrupted_ = was_interrupted_ || (options_.interrupted && options_.interrupted());
  return was_interrupted_;
}

// Reads every prefix's whole sequence, apart from what a kept cache has of a single one.
void CausalFrontier::read_sequences(bool interruptible) {
  std::vector<std::vector<int>> sequences(size());
  int time = 0;
  for (int i = 0; i < size(); ++i) {
    sequences[i] = sequence(i);
    time = std::max(time, static_cast<int>(sequences[i].size()));
  }
  Ids tokens = Ids::full({size(), time}, 0);
  Mask real = Mask::full({size(), time}, 0);
  for (int i = 0; i < size(); ++i) {
    int at = (i + 1) * time - static_cast<int>(sequences[i].size());
    for (int token : sequences[i]) {
      tokens[at] = token;
      real[at++] = 1;
    }
  }
  const bool padded = count_true(real) < real.numel();
  if (!uses_cache_) return read(tokens, padded ? real : Mask{}, /*is_last=*/true);

  // The last token is always read, for its logits.
  int first = 0;
  if (size() == 1) {
    const auto differs = std::ranges::mismatch(sequences[0], state_.tokens).in1;
    first = std::min(static_cast<int>(differs - sequences[0].begin()), time - 1);
  }
  if (first == 0) {
    state_ = {};
  } else {
    state_.tokens.resize(first);
    state_.cache.truncate(first);
    state_.cache.reorder(Ids(std::vector<int>{0}));
  }
  state_.cache.reserve(std::min(time + std::min(limits_.max_length, 256), model_.context()));

  const int chunk = std::max(prompt_chunk_tokens / size(), 16);
  while (first < time && !(interruptible && notice_interruption())) {
    const int count = std::min(chunk, time - first);
    read(narrow(tokens, 1, first, count), padded ? narrow(real, 1, first, count) : Mask{},
         first + count == time);
    if (state_.cache.length() == 0) {
      uses_cache_ = false;
      return read_sequences(interruptible);
    }
    first += count;
    if (size() == 1) state_.tokens.assign(sequences[0].begin(), sequences[0].begin() + first);
    check_memory(CacheAccess::row_bytes(state_.cache) / first * time * size(), "the prompts' cache",
                 "use fewer or shorter prompts");
  }
}

void CausalFrontier::read_last_tokens() {
  // Padding takes up positions too. When they run out, the longest sequence has already left the
  // batch, and the others are read again with less padding.
  if (!uses_cache_ || state_.cache.length() == model_.context()) {
    return read_sequences(/*interruptible=*/false);
  }
  Ids last = Ids::full({size(), 1}, 0);
  for (int i = 0; i < size(); ++i) last[i] = prefixes_[i].tokens.back();
  read(last, {}, /*is_last=*/true);
  if (options_.kept != nullptr) state_.tokens = sequence(0);
}

// Only the last position gets logits: with a large vocabulary they cost as much as several layers.
void CausalFrontier::read(const Ids& tokens, const Mask& real, bool is_last) {
  state_.tokens.clear();  // if the model throws, the cache's contents are unknown
  const Tensor features = model_.features(tokens, real, uses_cache_ ? &state_.cache : nullptr);
  if (features.rank() != 3 || features.size(0) != size() || features.size(1) != tokens.size(1)) {
    fail("features() must return [{}, {}, size], got {}", size(), tokens.size(1), features.shape());
  }
  if (is_last) own_logits_ = model_.output()(select(features, 1, -1));
}

void CausalFrontier::step(const std::function<void(const NextToken&)>& visit) {
  if (notice_interruption()) {
    std::ranges::fill(max_lengths_, static_cast<int>(prefixes_[0].tokens.size()) + 1);
  }
  if (!own_logits_.defined()) read_last_tokens();

  // Forbidding a token leaves the others' logits as they were, so it needs no copy of its own.
  if (Internals::shares_storage(own_logits_)) own_logits_ = own_logits_.clone();
  if (limits_.repetition_penalty != 1) logits_ = own_logits_.clone();
  float* adjusted = (logits_.defined() ? logits_ : own_logits_).mutable_data();
  const float* own = own_logits_.data();

  normalisers_.assign(size(), 0);
  parallel_for(size(), 8 * std::int64_t{vocab_}, [&](int begin, int end) {
    for (int i = begin; i < end; ++i) {
      const std::span<const float> own_row(own + std::int64_t{i} * vocab_, vocab_);
      const std::span<float> row(adjusted + std::int64_t{i} * vocab_, vocab_);
      double offset = 0;
      if (options_.scores != Scores::none) {
        normalisers_[i] = log_normaliser(own_row);
        offset = prefixes_[i].log_probability - normalisers_[i];
      }
      adjust(i, own_row, row);
      visit({i, row, offset});
    }
  });
}

void CausalFrontier::adjust(int prefix, std::span<const float> own, std::span<float> logits) const {
  constexpr float never = -std::numeric_limits<float>::infinity();
  const float penalty = limits_.repetition_penalty;
  const int n = limits_.no_repeat;
  const std::vector<int> seen = penalty != 1 || n > 0 ? sequence(prefix) : std::vector<int>();

  if (penalty != 1) {
    // Counting from the normaliser turns a logit into a log-probability.
    const auto zero =
        static_cast<float>(options_.scores == Scores::ranked ? normalisers_[prefix] : 0);
    for (int token : seen) {
      const float x = own[token] - zero;
      logits[token] = zero + (x < 0 ? x * penalty : x / penalty);
    }
  }
  // Wherever the last n - 1 tokens came before, what followed them may not follow again.
  for (auto run = seen.begin(); n > 0 && seen.end() - run >= n; ++run) {
    if (std::equal(run, run + n - 1, seen.end() - n + 1)) logits[run[n - 1]] = never;
  }
  if (std::ssize(prefixes_[prefix].tokens) < limits_.min_length) {
    for (int token : limits_.end_tokens) logits[token] = never;
  }
}

bool CausalFrontier::is_end_token(int token) const {
  return std::ranges::find(limits_.end_tokens, token) != limits_.end_tokens.end();
}

bool CausalFrontier::stops(const Extension& extension) const {
  return is_end_token(extension.token) ||
         (options_.stops && options_.stops(prefixes_[extension.prefix].tokens, extension.token));
}

bool CausalFrontier::ends(const Extension& extension) const {
  if (std::isnan(extension.log_probability)) fail("the model's logits are NaN: check its weights");
  const Prefix& prefix = prefixes_[extension.prefix];
  return std::ssize(prefix.tokens) + 1 >= max_lengths_[prefix.source] || stops(extension);
}

double CausalFrontier::own_log_probability(const Extension& extension) const {
  const int i = extension.prefix;
  const float logit = own_logits_.data()[std::int64_t{i} * vocab_ + extension.token];
  return own_log_probabilities_[i] + logit - normalisers_[i];
}

Hypothesis CausalFrontier::finish(const Extension& extension) const {
  const double own = own_log_probability(extension);
  Hypothesis hypothesis = {prefixes_[extension.prefix].tokens, own,
                           options_.scores == Scores::ranked ? extension.log_probability : own,
                           !stops(extension)};
  if (!is_end_token(extension.token)) hypothesis.tokens.push_back(extension.token);
  return hypothesis;
}

void CausalFrontier::advance(const std::vector<Extension>& extensions) {
  std::vector<Prefix> extended;
  std::vector<double> own;
  std::vector<int> parents;
  for (const Extension& extension : extensions) {
    Prefix& prefix = extended.emplace_back(prefixes_[extension.prefix]);
    prefix.tokens.push_back(extension.token);
    prefix.log_probability = extension.log_probability;
    own.push_back(own_log_probability(extension));
    parents.push_back(extension.prefix);
    if (options_.on_token) options_.on_token(extension.token);
  }
  if (!parents.empty()) reorder_cache(parents);
  prefixes_ = std::move(extended);
  own_log_probabilities_ = std::move(own);
  own_logits_ = logits_ = Tensor();
}

// Row i becomes what the present prefix rows[i] has.
void CausalFrontier::reorder_cache(const std::vector<int>& rows) {
  std::vector<int> unchanged(size());
  std::iota(unchanged.begin(), unchanged.end(), 0);
  if (!uses_cache_ || rows == unchanged) return;
  if (std::ssize(rows) > size()) {
    check_memory(static_cast<double>(rows.size()) * CacheAccess::row_bytes(state_.cache),
                 "the search's cache", "use a narrower beam, fewer samples or a shorter prompt");
  }
  state_.tokens.clear();
  state_.cache.reorder(Ids(rows));
  if (options_.kept != nullptr) state_.tokens = sequence(rows[0]);
}

}  // namespace heed::detail
