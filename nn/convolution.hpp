#pragma once

#include "autograd/ops/convolution.hpp"
#include "nn/module.hpp"

// Convolution layers. Their parameters have PyTorch's names, shapes and initial distribution.

namespace heed {

class Conv1d : public Module {
 public:
  Conv1d(int inputs, int outputs, int kernel, const Conv1dOptions& options = {});

  // [B, inputs, T] -> [B, outputs, T']
  Tensor operator()(const Tensor& x) const;

  Tensor weight;  // [outputs, inputs / groups, kernel]
  Tensor bias;    // [outputs], or undefined

 private:
  Conv1dOptions options_;
};

class Conv2d : public Module {
 public:
  Conv2d(int inputs, int outputs, Size2d kernel, const Conv2dOptions& options = {});

  // [B, inputs, H, W] -> [B, outputs, H', W']
  Tensor operator()(const Tensor& x) const;

  Tensor weight;  // [outputs, inputs / groups, kernel height, kernel width]
  Tensor bias;    // [outputs], or undefined

 private:
  Conv2dOptions options_;
};

}  // namespace heed
