#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "nn/io/safetensors.hpp"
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
      if (entry.name.starts_with(prefix)) {
        found.push_back({entry.name.substr(prefix.size()), entry.tensor});
      }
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

// An input that a case lacks is undefined.
using Inputs = std::map<std::string, Tensor>;

// Loads a layer's weights, and checks its output and gradients, fused and as twins.
inline void check_against(const Fixture& fixture, const Module& module,
                          const std::function<Tensor(Inputs&)>& forward) {
  fixture.load(module);
  for (bool reference : {false, true}) {
    CAPTURE(fixture.name(), reference);
    const UseReference twins(reference);
    Inputs inputs;
    for (const NamedTensor& input : fixture.group("input")) {
      inputs[input.name] = trainable(input.tensor);
    }
    std::vector<NamedTensor> sources = module.named_parameters();
    for (const auto& input : inputs) sources.push_back({input.first, input.second});

    module.zero_grad();
    const Tensor output = joined({forward(inputs)});
    CHECK(agree(output, fixture["output"]));
    output.backward(cos(arange(output.numel())));
    for (const NamedTensor& source : sources) {
      CAPTURE(source.name);
      CHECK(agree(source.tensor.grad(), fixture["gradient/" + source.name]));
    }
  }
}

}  // namespace heed::testing
