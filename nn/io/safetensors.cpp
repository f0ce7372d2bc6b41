#include "nn/io/safetensors.hpp"

#include <algorithm>

#include "nn/io/tensor_reader.hpp"
#include "nn/io/tensor_writer.hpp"

namespace heed {

using detail::quoted_name;

const Tensor& TensorFile::at(const std::string& name) const {
  const auto found = std::ranges::find(tensors, name, &NamedTensor::name);
  if (found != tensors.end()) return found->tensor;
  if (skipped.contains(name)) {
    detail::fail("tensor {} has dtype {}: read it with load_safetensors(), from <heed/numpy.hpp>",
                 quoted_name(name), skipped.at(name));
  }
  detail::fail("the file has no tensor {}", quoted_name(name));
}

void save_tensors(const std::filesystem::path& path, const std::vector<NamedTensor>& tensors,
                  const Metadata& metadata) {
  std::vector<detail::RawTensor> raw;
  raw.reserve(tensors.size());
  for (const auto& [name, tensor] : tensors) {
    if (!tensor.defined()) {
      detail::fail("cannot write {}: tensor {} is undefined", path.string(), quoted_name(name));
    }
    raw.push_back({name,
                   tensor.shape(),
                   detail::element_type("F32"),
                   {reinterpret_cast<const char*>(tensor.data()), sizeof(float) * tensor.numel()}});
  }
  detail::write_safetensors(path, raw, metadata);
}

TensorFile load_tensors(const std::filesystem::path& path) {
  const detail::TensorReader reader(path);
  TensorFile file{.metadata = reader.metadata()};
  for (const detail::TensorReader::Entry& entry : reader.entries()) {
    if (entry.is_real()) {
      file.tensors.push_back({entry.name, reader.read(entry)});
    } else {
      file.skipped[entry.name] = entry.type->name;
    }
  }
  return file;
}

void save_weights(const Module& module, const std::filesystem::path& path) {
  save_tensors(path, module.named_parameters(), {{"format", "pt"}});  // "pt": PyTorch's layout
}

void load_weights(const Module& module, const std::filesystem::path& path) {
  const TensorFile file = load_tensors(path);
  detail::check_none_skipped(module, file, path.string());
  detail::assign_weights(module, file.tensors, path.string());
}

void detail::check_none_skipped(const Module& module, const TensorFile& file,
                                const std::string& origin) {
  for (const NamedTensor& parameter : parameters_with_aliases(module)) {
    if (const auto found = file.skipped.find(parameter.name); found != file.skipped.end()) {
      fail("{}: tensor {} has dtype {}, but a weight must be F32, F16, BF16 or F64", origin,
           quoted_name(parameter.name), found->second);
    }
  }
}

}  // namespace heed
