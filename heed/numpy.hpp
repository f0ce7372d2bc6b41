#pragma once

// Arrays in NumPy's files, and in safetensors files of any element type.

#include "heed_core.hpp"

#include "datasets/readers/npz.hpp"
#include "nn/io/arrays.hpp"
#include "nn/io/npy.hpp"
