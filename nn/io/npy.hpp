#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>

#include "nn/io/arrays.hpp"

// One array in NumPy's .npy format, as numpy.save() writes it and numpy.load() reads it.

namespace heed {

// Replaces the file in one step.
void save_npy(const std::filesystem::path& path, const StoredArray& array);
// Floats, integers or Booleans, in either byte order, row by row or column by column.
StoredArray load_npy(const std::filesystem::path& path);

namespace detail {

std::string npy_header(const RawArray& array);  // all that comes before its values
// read(bytes, into) gives the next of the file's `size` bytes. An array of anything but numbers
// comes back with a refusal.
RawArray read_npy(std::uint64_t size, const std::function<void(std::uint64_t, char*)>& read);

}  // namespace detail
}  // namespace heed
