#pragma once

#include <string>
#include <utility>
#include <vector>

#include "nn/safetensors.hpp"
#include "tests/support/tensors.hpp"

namespace heed::testing {

// The tensors named "CASE/..." in one of the files that the scripts in tests/fixtures make.
class Fixture {
 public:
  Fixture(const std::string& file, std::string name)
      : name_(std::move(name)), tensors_(load_tensors(HEED_FIXTURES "/" + file).tensors) {}

  const std::string& name() const { return name_; }

  // Those named "CASE/group/NAME", under their NAME.
  std::vector<NamedTensor> group(const std::string& group) const {
    const std::string prefix = fmt::format("{}/{}/", name_, group);
    std::vector<NamedTensor> found;
    for (const NamedTensor& entry : tensors_) {
      if (entry.name.starts_with(prefix))
        found.push_back({entry.name.substr(prefix.size()), entry.tensor});
    }
    return found;
  }

  Tensor operator[](const std::string& key) const {
    for (const NamedTensor& entry : tensors_) {
      if (entry.name == name_ + "/" + key) return entry.tensor;
    }
    detail::fail("the fixture has no {}/{}", name_, key);
  }

  void load(const Module& module) const { detail::assign_weights(module, group("weight"), name_); }

 private:
  std::string name_;
  std::vector<NamedTensor> tensors_;
};

}  // namespace heed::testing
