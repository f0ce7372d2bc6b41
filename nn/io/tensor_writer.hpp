#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "autograd/shape.hpp"
#include "nn/io/elements.hpp"

namespace heed::detail {

// One tensor as a file holds it.
struct RawTensor {
  std::string name;
  Shape shape;
  const ElementType* type;
  std::string_view bytes;
};

// Replaces the file in one step. tensor_reader.hpp describes the format.
void write_safetensors(const std::filesystem::path& path, const std::vector<RawTensor>& tensors,
                       const std::map<std::string, std::string>& metadata);

}  // namespace heed::detail
