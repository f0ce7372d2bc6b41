#pragma once

#include <functional>
#include <string>

namespace heed::detail {

// Kernels are compiled for several instruction sets, and the best that the CPU has is chosen when
// the program runs.
std::string best_vector_target();
bool cpu_has_avx2();
bool cpu_has_avx512();

// For tests: calls `run` with each set that this CPU has in force. Not thread-safe.
void for_each_vector_target(const std::function<void(const std::string& name)>& run);

}  // namespace heed::detail
