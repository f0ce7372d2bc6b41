#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "nn/module.hpp"

// Weights matched by name, from another model or from part of a file. The values are copied in
// place, so ties and optimisers stay valid. An error leaves the model unchanged.

namespace heed {

// The two models must have the same names and shapes. They share nothing afterwards.
void copy_weights(const Module& from, const Module& to);

struct WeightMatchOptions {
  // The model's name for each of the source's tensors, or "" to leave that tensor out.
  std::function<std::string(const std::string&)> rename = {};
};

struct WeightMatchReport {
  std::vector<std::string> loaded = {};   // the model's parameters that got values
  std::vector<std::string> missing = {};  // those that did not, and are as they were
  std::vector<std::string> unused = {};   // the source's names for its tensors that went nowhere
};
std::string to_string(const WeightMatchReport& report);

// Takes the tensors whose names the model has, and reports the rest. It is an error if one of them
// has another shape, or if there is none. Of a safetensors file, only those tensors are read.
WeightMatchReport load_matching_weights(const Module& module, const std::filesystem::path& path,
                                        const WeightMatchOptions& options = {});
WeightMatchReport copy_matching_weights(const Module& from, const Module& to,
                                        const WeightMatchOptions& options = {});

}  // namespace heed

template <>
struct fmt::formatter<heed::WeightMatchReport> : heed::detail::ToStringFormatter {};
