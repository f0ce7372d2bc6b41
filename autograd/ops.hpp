#pragma once

#include "autograd/ops/arithmetic.hpp"
#include "autograd/ops/compare.hpp"
#include "autograd/ops/create.hpp"
#include "autograd/ops/dropout.hpp"
#include "autograd/ops/functions.hpp"
#include "autograd/ops/index.hpp"
#include "autograd/ops/matmul.hpp"
#include "autograd/ops/operators.hpp"
#include "autograd/ops/rearrange.hpp"
#include "autograd/ops/reduce.hpp"
#include "autograd/ops/softmax.hpp"
