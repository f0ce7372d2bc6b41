#include "nn/io/safetensors.hpp"

#include <algorithm>
#include <cstring>
#include <map>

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

void detail::assign_weights(const Module& module, const std::vector<NamedTensor>& tensors,
                            const std::string& origin) {
  std::map<std::string, Tensor> by_name;
  for (const auto& [name, parameter] : parameters_with_aliases(module)) by_name[name] = parameter;

  std::map<const Storage*, const NamedTensor*> source_of;
  for (const NamedTensor& given : tensors) {
    const auto found = by_name.find(given.name);
    if (found == by_name.end()) {
      fail("{}: the model has no tensor {}", origin, quoted_name(given.name));
    }
    if (given.tensor.shape() != found->second.shape()) {
      fail("{}: tensor {} has shape {}, but the model needs {}", origin, quoted_name(given.name),
           given.tensor.shape(), found->second.shape());
    }
    const NamedTensor*& source = source_of[&Internals::storage(found->second)];
    if (source != nullptr && std::memcmp(source->tensor.data(), given.tensor.data(),
                                         sizeof(float) * given.tensor.numel()) != 0) {
      fail("{}: tensors {} and {} differ, but the model ties them", origin,
           quoted_name(source->name), quoted_name(given.name));
    }
    source = &given;
  }

  std::vector<NamedTensor> parameters = module.named_parameters();
  for (const auto& [name, parameter] : parameters) {
    if (!source_of.contains(&Internals::storage(parameter))) {
      fail("{}: tensor {} is missing", origin, quoted_name(name));
    }
  }
  for (auto& [name, parameter] : parameters) {
    parameter.copy_from(source_of[&Internals::storage(parameter)]->tensor);
  }
}

}  // namespace heed
