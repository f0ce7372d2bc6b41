#pragma once

// Matrix products in bfloat16 and int8.

#include "heed_core.hpp"

#include "autograd/precision.hpp"
