#pragma once

#include <set>
#include <string>

#include "autograd/modes.hpp"
#include "autograd/profile.hpp"
#include "tests/support/catch.hpp"

namespace heed::testing {

using FusedOperations = std::set<std::string>;

// The fused operations that a profile has seen.
inline FusedOperations fused_operations(const Profile& profile) {
  const FusedOperations all{
      "additive_scores", "cross_entropy", "dot_attention", "layer_norm", "linear_cross_entropy",
      "recurrence",      "rms_norm",      "rope",          "silu_gate",  "tiled_attention",
      "convolution",     "max_pool"};
  FusedOperations seen;
  for (const Profile::Row& row : profile.rows()) {
    if (all.contains(row.name)) seen.insert(row.name);
  }
  return seen;
}

// Returns function() on the twins, or else on exactly the fused operations `expected`. A layer can
// fall back to its twin, as attention does for dropout, and a test that missed this would compare
// the twin with itself.
template <class Function>
auto run_twin_or_fused(bool reference, const FusedOperations& expected, const Function& function) {
  REQUIRE_FALSE(expected.empty());
  const UseReference twins(reference);
  const Profile profile;
  auto result = function();
  CHECK(fused_operations(profile) == (reference ? FusedOperations() : expected));
  return result;
}

}  // namespace heed::testing
