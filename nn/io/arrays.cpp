#include "nn/io/arrays.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cstdint>
#include <span>

#include "nn/io/tensor_reader.hpp"
#include "nn/io/tensor_writer.hpp"

namespace heed {

using detail::RawArray;

namespace {

// x's values, each as a `Stored`.
template <class Stored, class Values>
RawArray raw_array(const Values& x, const char* type) {
  if (!x.defined()) detail::fail("an undefined tensor, ids or mask cannot be stored");
  const std::vector<Stored> values(x.data(), x.data() + x.numel());
  const auto* bytes = reinterpret_cast<const char*>(values.data());
  return {x.shape(),
          detail::element_type(type),
          {bytes, bytes + values.size() * sizeof(Stored)},
          "the array"};
}

template <class Convert, class Value>
void convert_array(const RawArray& raw, Convert convert, Value* values) {
  try {
    convert(raw.bytes.data(), raw.shape.numel(), values);
  } catch (const Error& error) {
    detail::fail("{}: {}", raw.origin, error.what());
  }
}

}  // namespace

const RawArray& RawArray::of(const StoredArray& array) {
  if (array.raw_.type == nullptr) fail("{}: {}", array.raw_.origin, array.raw_.refusal);
  return array.raw_;
}

StoredArray::StoredArray(const Tensor& x) : raw_(raw_array<float>(x, "F32")) {}
StoredArray::StoredArray(const Ids& ids) : raw_(raw_array<std::int64_t>(ids, "I64")) {}
StoredArray::StoredArray(const Mask& mask) : raw_(raw_array<std::uint8_t>(mask, "BOOL")) {
  for (char& value : raw_.bytes) value = value != 0 ? 1 : 0;
}

Tensor StoredArray::tensor() const {
  const RawArray& raw = RawArray::of(*this);
  Tensor x = Tensor::uninitialized(raw.shape);
  convert_array(raw, raw.type->to_floats, x.mutable_data());
  return x;
}

Ids StoredArray::ids() const {
  const RawArray& raw = RawArray::of(*this);
  if (raw.type->to_ints == nullptr) {
    detail::fail("{} holds real numbers ({}), not integers: read it with tensor()", raw.origin,
                 raw.type->name);
  }
  std::vector<int> values(raw.shape.numel());
  convert_array(raw, raw.type->to_ints, values.data());
  return {raw.shape, std::move(values)};
}

Mask StoredArray::mask() const {
  const Ids numbers = ids();
  for (const int value : numbers.values()) {
    if (value != 0 && value != 1) {
      detail::fail("{} holds the value {}, but a mask has only 0 and 1", raw_.origin, value);
    }
  }
  return {shape(), {numbers.values().begin(), numbers.values().end()}};
}

NamedArrays::NamedArrays(std::initializer_list<std::pair<std::string, StoredArray>> arrays) {
  for (const auto& [name, array] : arrays) add(name, array);
}

void NamedArrays::add(const std::string& name, StoredArray array) {
  if (!arrays_.emplace(name, std::move(array)).second) {
    detail::fail("two arrays are named {}", detail::quoted_name(name));
  }
  names_.push_back(name);
}

const StoredArray& NamedArrays::operator[](const std::string& name) const {
  if (const auto found = arrays_.find(name); found != arrays_.end()) return found->second;
  const std::span shown(names_.data(), std::min<std::size_t>(names_.size(), 10));
  detail::fail("there is no array {} among [{}{}]", detail::quoted_name(name),
               fmt::to_string(fmt::join(shown, ", ")), shown.size() < names_.size() ? ", ..." : "");
}

void save_safetensors(const std::filesystem::path& path, const NamedArrays& arrays) {
  std::vector<detail::RawTensor> tensors;
  tensors.reserve(arrays.names().size());
  for (const std::string& name : arrays.names()) {
    const RawArray& raw = RawArray::of(arrays[name]);
    tensors.push_back({name, raw.shape, raw.type, raw.bytes});
  }
  // With the widest elements first, every tensor is aligned for a reader that maps the file.
  std::stable_sort(tensors.begin(), tensors.end(),
                   [](const auto& a, const auto& b) { return a.type->bytes > b.type->bytes; });
  detail::write_safetensors(path, tensors, {});
}

NamedArrays load_safetensors(const std::filesystem::path& path) {
  const detail::TensorReader reader(path);
  NamedArrays arrays;
  for (const detail::TensorReader::Entry& entry : reader.entries()) {
    const std::string origin =
        fmt::format("{} in {}", detail::quoted_name(entry.name), path.string());
    arrays.add(entry.name,
               StoredArray(RawArray{entry.shape, entry.type, reader.read_bytes(entry), origin}));
  }
  return arrays;
}

}  // namespace heed
