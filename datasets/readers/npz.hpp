#pragma once

#include <filesystem>

#include "nn/io/arrays.hpp"

// Several arrays in NumPy's .npz format: a zip archive with a .npy file for each.

namespace heed {

// As numpy.savez(), without compression. It replaces the file in one step.
void save_npz(const std::filesystem::path& path, const NamedArrays& arrays);
// Compressed or not. An array of anything but numbers, such as text, is an error only when its
// values are asked for.
NamedArrays load_npz(const std::filesystem::path& path);

}  // namespace heed
