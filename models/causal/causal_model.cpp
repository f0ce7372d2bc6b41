#include "models/causal/causal_model.hpp"

#include <climits>

#include "nn/cache.hpp"

namespace heed {

using detail::fail;

namespace {

void expect_token_rows(const Ids& tokens) {
  if (tokens.rank() != 2 || tokens.numel() == 0) {
    fail("CausalModel: expected tokens [batch, time], got shape {}", tokens.shape());
  }
}

void expect_token_mask(const char* name, const Mask& mask, const Ids& tokens) {
  if (mask.defined() && mask.shape() != tokens.shape()) {
    fail("CausalModel: `{}` has shape {}, but the tokens have {}", name, mask.shape(),
         tokens.shape());
  }
}

}  // namespace

void CausalModel::check_input(const Ids& tokens, const Mask& real, const Cache* cache) const {
  expect_token_rows(tokens);
  expect_token_mask("real", real, tokens);
  const int past = cache != nullptr ? cache->length() : 0;
  if (tokens.size(1) > context() - past) {
    fail("{} tokens{} do not fit the model's context of {}", tokens.size(1),
         past > 0 ? fmt::format(" after the cache's {}", past) : "", context());
  }
}

Tensor CausalModel::logits(const Ids& tokens, const Mask& real, Cache* cache) const {
  check_input(tokens, real, cache);
  return output()(features(tokens, real, cache));
}

// The features at position t predict the token at t + 1.
Loss CausalModel::loss(const Ids& tokens, const Mask& learned, const Mask& real) const {
  expect_token_rows(tokens);
  expect_token_mask("learned", learned, tokens);
  expect_token_mask("real", real, tokens);
  const int steps = tokens.size(1) - 1;
  if (steps == 0) return {};
  const auto earlier = [&](const auto& x) { return narrow(x, 1, 0, steps); };
  const auto later = [&](const auto& x) { return narrow(x, 1, 1, steps); };

  const Ids inputs = earlier(tokens);
  const Mask real_inputs = real.defined() ? earlier(real) : Mask();
  check_input(inputs, real_inputs, nullptr);
  Mask counted = learned.defined() ? later(learned) : Mask::full(inputs.shape(), 1);
  if (real.defined()) counted = counted & real_inputs & later(real);
  constexpr int no_token = INT_MIN;
  const Ids targets = where(counted, later(tokens), Ids::full(inputs.shape(), no_token));
  return cross_entropy(output(), features(inputs, real_inputs), targets, {.ignore = no_token});
}

void CausalModel::save(const std::filesystem::path& folder) const {
  fail("cannot save this model in {}: its class does not override save(); use save_weights()",
       folder.string());
}

}  // namespace heed
