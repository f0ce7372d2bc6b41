#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "autograd/tensor.hpp"

namespace heed::detail {

// A count of steps, in the form that a state() holds.
Tensor count_as_tensor(std::int64_t count);

// Reads back the state() of an optimiser or of a moving average. A tensor that is missing, has
// another shape or is left over is an error that starts with `user`.
class SavedState {
 public:
  SavedState(const std::vector<NamedTensor>& state, const char* user);

  bool has(const std::string& name) const { return left_.contains(name); }
  Tensor take(const std::string& name, const Shape& shape);  // a copy
  std::int64_t take_count(const std::string& name);
  void check_all_taken() const;

 private:
  std::map<std::string, Tensor> left_;
  const char* user_;
};

}  // namespace heed::detail
