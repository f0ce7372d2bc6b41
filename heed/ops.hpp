#pragma once

// More operations on tensors, and the convolution layers.

#include "heed_core.hpp"
