#pragma once

// More operations on tensors, and the convolution layers.

#include "heed_core.hpp"

#include "autograd/ops/convolution.hpp"
#include "autograd/ops/einsum.hpp"
#include "autograd/ops/layout.hpp"
#include "autograd/ops/more_functions.hpp"
#include "autograd/ops/pool2d.hpp"
#include "autograd/ops/sort.hpp"
#include "autograd/ops/statistics.hpp"
#include "nn/convolution.hpp"
