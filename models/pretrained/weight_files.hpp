#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "autograd/kernels/precision.hpp"
#include "nn/io/tensor_reader.hpp"
#include "nn/module.hpp"

namespace heed::detail {

// What a stored tensor is to a model.
struct WeightName {
  std::string parameter;               // "" for a tensor that is no weight, such as a stored mask
  bool transposed = false;             // it is stored as [inputs, outputs]
  std::string stands_in_for = {};      // a second parameter that it fills, if no other tensor does
  Precision lowest = Precision::int8;  // in which it may be kept
};
using Rename = WeightName (*)(const std::string& stored);

// A folder's model.safetensors or, without that, the shards that model.safetensors.index.json
// lists. Opening them reads only their headers.
class WeightFiles {
 public:
  explicit WeightFiles(const std::filesystem::path& folder);

  const std::vector<TensorReader>& files() const { return files_; }
  bool has(const std::string& name) const;
  // Refuses a config with far more parameters than the files have room for.
  void check_can_hold(std::int64_t parameters) const;

  // Reads each tensor straight into its parameter, once all names and shapes are known to fit. A
  // tied parameter may be stored under any of its names, or under several with the same values.
  // With gradients off, matrices are kept in the scope's precision alone.
  void read_into(const Module& model, Rename rename) const;

 private:
  std::filesystem::path path_;  // of the one file, or of the index
  std::vector<TensorReader> files_;
};

// Calls `build`, which makes a model whose random initialisers leave their values unset, so that
// its memory is first touched by read_into(). Its errors are put down to the folder's config.json.
void build_unset(const std::filesystem::path& folder, const std::function<void()>& build);

}  // namespace heed::detail
