#include "models/state_cache.hpp"

#include <any>

#include "models/cached_decoder.hpp"

namespace heed {

namespace {

// A Cache cannot be copied by accident, but a DecoderState is a plain value.
struct CopyableCache {
  CopyableCache() = default;
  CopyableCache(const CopyableCache& other) : cache(other.cache.clone()) {}
  CopyableCache& operator=(const CopyableCache&) = delete;

  Cache cache;
};

}  // namespace

Cache& cache_of(DecoderState& state) {
  if (!state.cache.has_value()) state.cache.emplace<CopyableCache>();
  auto* held = std::any_cast<CopyableCache>(&state.cache);
  if (held == nullptr) detail::fail("cache_of: DecoderState::cache holds something else");
  return held->cache;
}

DecoderState detail::start_with_cache(const Seq2Seq& model, const Ids& source) {
  DecoderState state = model.start(source);
  // A recorder is shown the weights that it would see without a cache.
  const bool wanted = !using_reference() && !Recording::on();
  if (wanted && dynamic_cast<const CachedDecoder*>(&model) != nullptr) cache_of(state);
  return state;
}

}  // namespace heed
