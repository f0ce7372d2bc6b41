#pragma once

// Gradients as values, second derivatives and activation checkpointing.

#include "heed_core.hpp"

#include "autograd/gradients.hpp"
#include "autograd/recompute.hpp"
