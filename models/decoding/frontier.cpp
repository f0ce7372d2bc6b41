#include "models/decoding/frontier.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>

#include "autograd/kernels/parallel.hpp"
#include "autograd/kernels/rows.hpp"
#include "autograd/ops/index.hpp"
#include "datasets/tokenizers/special_tokens.hpp"
#include "models/cached_decoder.hpp"
#include "models/io/memory_limit.hpp"
#include "models/state_cache.hpp"

namespace heed::detail {
namespace {

// Whether taking `rows` of `count` rows would change nothing.
bool takes_all_in_order(const std::vector<int>& rows, int count) {
  int expected = 0;
  for (int row : rows) {
    if (row != expected++) return false;
  }
  return expected == count;
}

template <class Rows>
Rows take_rows(const Rows& x, const Ids& rows) {
  return x.defined() ? index_select(x, 0, rows) : x;
}

template <class Rows>
void check_rows(const std::vector<Rows>& carried, const char* field, int count) {
  for (std::size_t i = 0; i < carried.size(); ++i) {
    const Rows& x = carried[i];
    if (!x.defined() || (x.rank() > 0 && x.size(0) == count)) continue;
    fail("search: DecoderState::{}[{}] is {}, but needs a row for each of {} hypotheses", field, i,
         x.shape(), count);
  }
}

}  // namespace

void check_limits(const SearchLimits& limits) {
  if (limits.min_length < 1 || limits.min_length > max_target_length) {
    fail("min_length must be from 1 to {}, got {}", max_target_length, limits.min_length);
  }
  if (limits.no_repeat < 0) fail("no_repeat must not be negative, got {}", limits.no_repeat);
  // A result with text takes two steps.
  const int least = std::max(limits.min_length, limits.blank_tokens.empty() ? 1 : 2);
  if (limits.max_length != 0 &&
      (limits.max_length < least || limits.max_length > max_target_length)) {
    fail("max_length must be from {} to {}, got {}", least, max_target_length, limits.max_length);
  }
  if (limits.length_ratio < 0 || limits.length_margin < 2) {
    fail("length_ratio must be at least 0 and length_margin at least 2, got {} and {}",
         limits.length_ratio, limits.length_margin);
  }
}

int length_limit(const SearchLimits& limits, int source_length) {
  if (limits.max_length > 0) return limits.max_length;
  const std::int64_t length =
      std::int64_t{limits.length_ratio} * source_length + limits.length_margin;
  return static_cast<int>(std::clamp<std::int64_t>(length, limits.min_length, max_target_length));
}

Frontier::Frontier(const Seq2Seq& model, const Ids& source, const SearchLimits& limits, int copies)
    : model_(model), special_(model.special_tokens()), limits_(limits) {
  check_limits(limits);
  if (source.rank() != 2) fail("search: the source must be [batch, time], got {}", source.shape());
  std::sort(limits_.blank_tokens.begin(), limits_.blank_tokens.end());
  sources_ = source.size(0);
  if (sources_ == 0) return;

  const int time = source.size(1);
  std::vector<int> parent_rows;
  for (int b = 0; b < sources_; ++b) {
    const int* row = source.data() + b * time;
    const int length = time - static_cast<int>(std::count(row, row + time, pad_token));
    max_lengths_.push_back(length_limit(limits, length));
    prefixes_.insert(prefixes_.end(), copies,
                     {.source = b, .lacks_text = !limits.blank_tokens.empty()});
    parent_rows.insert(parent_rows.end(), copies, b);
  }
  state_ = start_with_cache(model, source);
  arrange_state(parent_rows);
}

void Frontier::step(const std::function<void(const NextToken&)>& visit) {
  logits_ = next_logits(model_, previous_, state_);
  if (Internals::shares_storage(logits_)) logits_ = logits_.clone();  // forbid() writes to them
  const int vocab = logits_.size(1);
  for (int token : limits_.blank_tokens) {
    if (token < 0 || token >= vocab) fail("blank token {} is not among {} tokens", token, vocab);
  }

  float* data = logits_.mutable_data();
  parallel_for(size(), 8 * std::int64_t{vocab}, [&](int begin, int end) {
    for (int i = begin; i < end; ++i) {
      const std::span<float> row(data + rows_[i] * vocab, vocab);
      // Normalising before forbidding keeps the log-probabilities the model's own.
      const double offset = prefixes_[i].log_probability - log_normaliser(row);
      forbid(prefixes_[i], row);
      visit({i, row, offset});
    }
  });
}

void Frontier::forbid(Prefix& prefix, std::span<float> logits) const {
  constexpr float never = -std::numeric_limits<float>::infinity();
  const int length = state_.position;  // with the token now being chosen
  const int steps_left = max_lengths_[prefix.source] - length;

  logits[pad_token] = logits[special_.start] = never;
  if (length < limits_.min_length || prefix.lacks_text) logits[special_.end] = never;
  if (const int n = limits_.no_repeat; n > 0) {
    // Wherever the last n - 1 tokens came before, what followed them may not follow again.
    const std::vector<int>& tokens = prefix.tokens;
    for (auto run = tokens.begin(); tokens.end() - run >= n; ++run) {
      if (std::equal(run, run + n - 1, tokens.end() - n + 1)) logits[run[n - 1]] = never;
    }
  }
  if (steps_left == 1 && prefix.lacks_text) {
    for (int token : limits_.blank_tokens) logits[token] = never;
  }
  if (steps_left == 0) {
    const float end_logit = logits[special_.end];
    prefix.cut = *std::max_element(logits.begin(), logits.end()) > end_logit;
    std::fill(logits.begin(), logits.end(), never);
    logits[special_.end] = end_logit;
  }
}

Hypothesis Frontier::finish(const Extension& extension) const {
  const Prefix& prefix = prefixes_[extension.prefix];
  return {prefix.tokens, extension.log_probability, extension.log_probability, prefix.cut};
}

void Frontier::advance(const std::vector<Extension>& extensions) {
  logits_ = Tensor();
  const std::vector<int>& blanks = limits_.blank_tokens;
  std::vector<Prefix> extended;
  std::vector<int> parent_rows;
  for (const Extension& extension : extensions) {
    Prefix& prefix = extended.emplace_back(prefixes_[extension.prefix]);
    prefix.tokens.push_back(extension.token);
    prefix.log_probability = extension.log_probability;
    prefix.lacks_text =
        prefix.lacks_text && std::binary_search(blanks.begin(), blanks.end(), extension.token);
    parent_rows.push_back(rows_[extension.prefix]);
  }
  prefixes_ = std::move(extended);
  if (!empty()) arrange_state(parent_rows);
}

// Gives each prefix a row of the state, copied from its parent's. Every source needs the same
// number of rows, so one with fewer prefixes repeats its last.
void Frontier::arrange_state(const std::vector<int>& parent_rows) {
  std::vector<int> kept;    // the sources that stay, by their place in the state
  std::vector<int> counts;  // their prefixes
  for (int row : parent_rows) {
    if (kept.empty() || kept.back() != row / width_) {
      kept.push_back(row / width_);
      counts.push_back(0);
    }
    ++counts.back();
  }
  const int width = *std::max_element(counts.begin(), counts.end());

  std::vector<int> order, previous;
  rows_.clear();
  int first = 0;
  for (int count : counts) {
    for (int k = 0; k < width; ++k) {
      const int i = first + std::min(k, count - 1);
      if (k < count) rows_.push_back(static_cast<int>(order.size()));
      order.push_back(parent_rows[i]);
      previous.push_back(prefixes_[i].tokens.empty() ? special_.start : prefixes_[i].tokens.back());
    }
    first += count;
  }

  check_rows(state_.tensors, "tensors", sources_ * width_);
  check_rows(state_.ids, "ids", sources_ * width_);
  check_state_fits(static_cast<int>(order.size()));
  if (!takes_all_in_order(order, sources_ * width_)) {
    const Ids rows(std::move(order));
    for (Tensor& x : state_.tensors) x = take_rows(x, rows);
    for (Ids& x : state_.ids) x = take_rows(x, rows);
    if (state_.cache.has_value()) cache_of(state_).reorder(rows);
  }
  if (!takes_all_in_order(kept, sources_)) {
    const Ids rows(kept);
    for (Memory& memory : state_.memories) {
      memory = {take_rows(memory.keys, rows), take_rows(memory.values, rows),
                take_rows(memory.visible, rows)};
    }
  }
  sources_ = static_cast<int>(kept.size());
  width_ = width;
  previous_ = Ids(std::move(previous));
}

// A cache grows by the same amount at every step, and is sure to do so until min_length. Most
// searches end long before max_length, so the steps after that are checked as they come. Reordering
// holds the tensors twice, and a cache in place has room to spare.
void Frontier::check_state_fits(int rows) {
  double bytes = state_.cache.has_value() ? CacheAccess::row_bytes(cache_of(state_)) : 0;
  for (const Tensor& x : state_.tensors) bytes += x.defined() ? 4.0 * x.numel() / x.size(0) : 0;
  const double growth = state_.position > 1 ? bytes - row_bytes_ : 0;
  const int sure_steps = std::max(limits_.min_length - state_.position, 0);
  row_bytes_ = bytes;
  check_memory(2.0 * rows * (bytes + growth * sure_steps), "the search's decoder state",
               "use a narrower beam, fewer samples or shorter outputs");
}

Tensor next_logits(const Seq2Seq& model, const Ids& previous, DecoderState& state) {
  Tensor logits = model.step(previous, state);
  ++state.position;
  const SpecialTokens special = model.special_tokens();
  const int last_special = std::max(special.start, special.end);
  if (logits.rank() != 2 || logits.size(0) != previous.numel() || logits.size(1) <= last_special) {
    fail("step() must return logits [{}, vocab] with a vocab above {}, got {}", previous.numel(),
         last_special, logits.shape());
  }
  return logits;
}

double log_normaliser(std::span<const float> logits) {
  const float total = log_sum_exp(logits.data(), static_cast<int>(logits.size()));
  if (!std::isfinite(total)) fail("the model's logits are NaN or infinite: check its weights");
  return total;
}

void fail_no_token_allowed() {
  fail("search: the model gives probability 0 to every token that the limits allow");
}

}  // namespace heed::detail
