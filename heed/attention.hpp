#pragma once

// The parts of modern decoders: tiled attention, a cache, rotary positions and SwiGLU.

#include "heed_core.hpp"
