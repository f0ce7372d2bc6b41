#pragma once

#include <vector>

#include "autograd/tensor.hpp"

namespace heed {

// The length of all the gradients taken as one vector. A parameter listed twice counts once, and a
// frozen one not at all.
double gradient_norm(const std::vector<Tensor>& parameters);

// Scales the gradients so that their norm is at most `max_norm` (Pascanu et al., 2013), and returns
// the norm they had. If that is not finite they are left alone.
double clip_gradient_norm(const std::vector<Tensor>& parameters, float max_norm);

namespace detail {
// What clipping multiplies by.
double clipping_factor(double norm, float max_norm);
}  // namespace detail

}  // namespace heed
