#pragma once

// Looking inside a model: its modules by name, their outputs and their weights.

#include "heed_core.hpp"
#include "nn/hooks.hpp"
#include "nn/io/matching_weights.hpp"
