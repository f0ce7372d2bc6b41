#pragma once

// The parts of modern decoders: tiled attention, a cache, rotary positions and SwiGLU.

#include "heed_core.hpp"

#include "models/state_cache.hpp"
#include "nn/cache.hpp"
#include "nn/grouped_query_attention.hpp"
#include "nn/rope.hpp"
#include "nn/swiglu.hpp"
#include "nn/tiled_attention.hpp"
