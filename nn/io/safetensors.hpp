#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "nn/module.hpp"

// Float32 tensors in the safetensors format, which PyTorch and most other libraries read and write.
// F16, BF16 and F64 are read too, and converted. Integer and Boolean tensors, such as PyTorch's
// position_ids, are not weights, and are skipped; <heed/numpy.hpp> reads and writes those.
// A save replaces the file in one step, so a crash or a full disk leaves the old one.

namespace heed {

using Metadata = std::map<std::string, std::string>;

struct TensorFile {
  std::vector<NamedTensor> tensors = {};  // in the order they were saved
  Metadata metadata = {};
  std::map<std::string, std::string> skipped = {};  // each skipped tensor's name, and its dtype

  const Tensor& at(const std::string& name) const;  // an error if there is none
};

void save_tensors(const std::filesystem::path& path, const std::vector<NamedTensor>& tensors,
                  const Metadata& metadata = {});
// The header, which lists the names and shapes, may take up to 16 MiB.
TensorFile load_tensors(const std::filesystem::path& path);

// A tied parameter is saved once, under its first name.
void save_weights(const Module& module, const std::filesystem::path& path);
// Loads in place, so ties and optimisers stay valid. A tied parameter may have any of its names.
// A missing, extra or misshapen tensor is an error that leaves the module unchanged. An extra
// integer or Boolean tensor is not.
void load_weights(const Module& module, const std::filesystem::path& path);

namespace detail {
// load_weights() from tensors in memory. Errors begin with `origin`.
void assign_weights(const Module& module, const std::vector<NamedTensor>& tensors,
                    const std::string& origin);
// An error that names the dtype if one of the module's parameters is among the skipped tensors.
void check_none_skipped(const Module& module, const TensorFile& file, const std::string& origin);
}  // namespace detail

}  // namespace heed
