#pragma once

// Arrays in NumPy's files, and in safetensors files of any element type.

#include "heed_core.hpp"
