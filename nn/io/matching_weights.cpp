#include "nn/io/matching_weights.hpp"

#include <fmt/ranges.h>

#include <cstring>
#include <map>
#include <set>

#include "autograd/node.hpp"
#include "nn/io/safetensors.hpp"
#include "nn/io/tensor_reader.hpp"
#include "nn/near_names.hpp"

namespace heed {
namespace {

using detail::fail;
using detail::quoted_name;

// A tensor of a file or of another model. Its values are read only if the model takes it.
struct OfferedWeight {
  std::string name;
  Shape shape;
  const void* identity;  // the same for each name of a tied parameter
  std::function<Tensor()> read;
};

// What would be copied. Making it checks everything and changes nothing.
struct WeightMatch {
  struct Copy {
    Tensor parameter, values;
    std::string source;
  };
  std::map<const void*, Copy> copies;  // by the parameter's identity
  WeightMatchReport report;
};

const void* weight_identity(const Tensor& parameter) {
  return &detail::Internals::storage(parameter);
}

std::vector<OfferedWeight> offered_by(const std::vector<NamedTensor>& named) {
  std::vector<OfferedWeight> offered;
  offered.reserve(named.size());
  for (const NamedTensor& p : named) {
    offered.push_back({p.name, p.tensor.shape(), weight_identity(p.tensor),
                       [values = p.tensor] { return values; }});
  }
  return offered;
}

WeightMatch match_weights(const std::vector<OfferedWeight>& offered, const Module& module,
                          const WeightMatchOptions& options, const std::string& origin) {
  std::map<std::string, Tensor> by_name;
  for (const NamedTensor& p : detail::parameters_with_aliases(module)) by_name[p.name] = p.tensor;

  WeightMatch match;
  std::set<const void*> accounted_for;
  for (const OfferedWeight& weight : offered) {
    const auto found = by_name.find(options.rename ? options.rename(weight.name) : weight.name);
    if (found == by_name.end()) continue;
    const Tensor& parameter = found->second;
    if (weight.shape != parameter.shape()) {
      fail("{}: tensor {} has shape {}, but the model needs {}", origin, quoted_name(weight.name),
           weight.shape, parameter.shape());
    }
    const Tensor values = weight.read();
    const auto [copy, is_first] = match.copies.try_emplace(
        weight_identity(parameter), WeightMatch::Copy{parameter, values, weight.name});
    if (!is_first && values.numel() > 0 &&
        std::memcmp(copy->second.values.data(), values.data(), sizeof(float) * values.numel()) !=
            0) {
      fail("{}: tensors {} and {} differ, but the model ties them", origin,
           quoted_name(copy->second.source), quoted_name(weight.name));
    }
    accounted_for.insert(weight.identity);
  }

  WeightMatchReport& report = match.report;
  for (const OfferedWeight& weight : offered) {
    if (accounted_for.insert(weight.identity).second) report.unused.push_back(weight.name);
  }
  for (const NamedTensor& p : module.named_parameters()) {
    (match.copies.contains(weight_identity(p.tensor)) ? report.loaded : report.missing)
        .push_back(p.name);
  }
  return match;
}

// With no match at all, the names almost surely differ by a prefix.
void check_some_match(const WeightMatchReport& report, const std::string& origin) {
  if (!report.loaded.empty() || report.missing.empty()) return;
  if (report.unused.empty()) fail("{}: there are no tensors to take", origin);
  fail("{}: no tensor matches a parameter: the first is {}, and the model's nearest names are {}",
       origin, quoted_name(report.unused[0]), detail::near_names(report.unused[0], report.missing));
}

WeightMatchReport copy_matched(WeightMatch match) {
  // Within one model, a source may itself be about to change.
  for (auto& [identity, copy] : match.copies) {
    if (match.copies.contains(weight_identity(copy.values))) copy.values = copy.values.clone();
  }
  for (auto& [identity, copy] : match.copies) copy.parameter.copy_from(copy.values);
  return std::move(match.report);
}

}  // namespace

void detail::assign_weights(const Module& module, const std::vector<NamedTensor>& tensors,
                            const std::string& origin) {
  WeightMatch match = match_weights(offered_by(tensors), module, {}, origin);
  const WeightMatchReport& report = match.report;
  if (!report.unused.empty()) {
    fail("{}: the model has no tensor {}", origin, quoted_name(report.unused[0]));
  }
  if (!report.missing.empty()) {
    fail("{}: tensor {} is missing", origin, quoted_name(report.missing[0]));
  }
  copy_matched(std::move(match));
}

void copy_weights(const Module& from, const Module& to) {
  WeightMatch match =
      match_weights(offered_by(detail::parameters_with_aliases(from)), to, {}, "copy_weights");
  const WeightMatchReport& report = match.report;
  if (!report.unused.empty()) {
    fail("copy_weights: the model to copy to has no tensor {}", quoted_name(report.unused[0]));
  }
  if (!report.missing.empty()) {
    fail("copy_weights: the model to copy from has no tensor {}", quoted_name(report.missing[0]));
  }
  copy_matched(std::move(match));
}

WeightMatchReport copy_matching_weights(const Module& from, const Module& to,
                                        const WeightMatchOptions& options) {
  WeightMatch match = match_weights(offered_by(detail::parameters_with_aliases(from)), to, options,
                                    "copy_matching_weights");
  check_some_match(match.report, "copy_matching_weights");
  return copy_matched(std::move(match));
}

WeightMatchReport load_matching_weights(const Module& module, const std::filesystem::path& path,
                                        const WeightMatchOptions& options) {
  const detail::TensorReader file(path);
  std::vector<OfferedWeight> offered;
  offered.reserve(file.entries().size());
  for (const detail::TensorReader::Entry& entry : file.entries()) {
    const auto read = [&] {
      if (!entry.is_real()) {
        fail("{}: tensor {} holds integers or Booleans, so it cannot be a weight", path.string(),
             quoted_name(entry.name));
      }
      return file.read(entry);
    };
    offered.push_back({entry.name, entry.shape, &entry, read});
  }
  WeightMatch match = match_weights(offered, module, options, path.string());
  check_some_match(match.report, path.string());
  return copy_matched(std::move(match));
}

std::string to_string(const WeightMatchReport& report) {
  const auto listed = [](const std::vector<std::string>& names) {
    return names.empty() ? "none" : detail::printable(fmt::format("{}", fmt::join(names, ", ")));
  };
  return fmt::format("loaded: {} of {} parameters\nmissing: {}\nunused: {}", report.loaded.size(),
                     report.loaded.size() + report.missing.size(), listed(report.missing),
                     listed(report.unused));
}

}  // namespace heed
