#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "autograd/tensor.hpp"
#include "nn/io/elements.hpp"
#include "nn/io/input_file.hpp"

// The safetensors format: the header's length in 8 bytes, the header, then every tensor's values
// with no gaps. The header is JSON:
//
//   {"name": {"dtype": "F32", "shape": [2, 3], "data_offsets": [0, 24]}, ...}

namespace heed::detail {

inline constexpr std::uint64_t max_header_bytes = 16 << 20;
inline constexpr const char* metadata_key = "__metadata__";

// Reads a safetensors file one tensor at a time. Opening it checks the whole header against the
// file's size, and reads no values. Every error names the file.
class TensorReader {
 public:
  struct Entry {
    std::string name;
    Shape shape;
    const ElementType* type;
    std::uint64_t begin = 0, end = 0;  // bytes after the header

    bool is_real() const { return type->kind == ElementType::Kind::real; }
  };

  explicit TensorReader(const std::filesystem::path& path);

  const std::filesystem::path& path() const { return path_; }
  const std::vector<Entry>& entries() const { return entries_; }  // in the order they were saved
  const Entry* find(const std::string& name) const;               // or null
  const std::map<std::string, std::string>& metadata() const { return metadata_; }

  // The values as float32, whatever their type.
  void read_into(const Entry& entry, float* values) const;
  void read_some(const Entry& entry, int first, int count, float* values) const;
  Tensor read(const Entry& entry) const;
  std::string read_bytes(const Entry& entry) const;  // as they are stored

 private:
  void read_header();

  std::filesystem::path path_;
  InputFile file_;
  std::uint64_t values_start_ = 0;
  std::vector<Entry> entries_;
  std::map<std::string, std::size_t> places_;  // in entries_
  std::map<std::string, std::string> metadata_;
};

// In quotes, with any line break escaped.
std::string quoted_name(const std::string& name);

}  // namespace heed::detail
