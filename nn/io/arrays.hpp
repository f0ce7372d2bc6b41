#pragma once

#include <filesystem>
#include <initializer_list>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "autograd/array.hpp"
#include "autograd/tensor.hpp"

// Arrays of any element type, on their way to or from a file:
//
//   save_npz("run.npz", {{"weights", weights}, {"tokens", ids}, {"real", mask}});
//   const Ids ids = load_npz("run.npz")["tokens"].ids();

namespace heed {

class StoredArray;

namespace detail {

struct ElementType;

struct RawArray {
  Shape shape = {};
  const ElementType* type = nullptr;
  std::string bytes = {};    // little-endian, row by row
  std::string origin = {};   // names it in errors
  std::string refusal = {};  // why its values cannot be read, if `type` is null

  static const RawArray& of(const StoredArray& array);  // or an error with the refusal
};

}  // namespace detail

class StoredArray {
 public:
  // Saved as float32, as int64 and as bool.
  StoredArray(const Tensor& x);
  StoredArray(const Ids& ids);
  StoredArray(const Mask& mask);
  explicit StoredArray(detail::RawArray raw) : raw_(std::move(raw)) {}

  const Shape& shape() const { return raw_.shape; }
  // Any numbers, rounded to float32. A value beyond its range is an error.
  Tensor tensor() const;
  // Integers or Booleans. A value beyond an int's range is an error.
  Ids ids() const;
  // Booleans, or integers that are all 0 or 1.
  Mask mask() const;

 private:
  friend struct detail::RawArray;

  detail::RawArray raw_;
};

// Arrays by name, in the order they were added.
class NamedArrays {
 public:
  NamedArrays() = default;
  NamedArrays(std::initializer_list<std::pair<std::string, StoredArray>> arrays);

  void add(const std::string& name, StoredArray array);  // an error if the name is taken
  const std::vector<std::string>& names() const { return names_; }
  bool contains(const std::string& name) const { return arrays_.contains(name); }
  // An error that lists the names if there is none.
  const StoredArray& operator[](const std::string& name) const;

 private:
  std::vector<std::string> names_;
  std::map<std::string, StoredArray> arrays_;
};

// As save_tensors() and load_tensors(), with integer and Boolean tensors too.
void save_safetensors(const std::filesystem::path& path, const NamedArrays& arrays);
NamedArrays load_safetensors(const std::filesystem::path& path);

}  // namespace heed
