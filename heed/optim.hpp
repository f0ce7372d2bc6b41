#pragma once

// More optimisers, and a moving average of the weights.

#include "heed_core.hpp"

#include "optim/moving_average.hpp"
#include "optim/muon.hpp"
