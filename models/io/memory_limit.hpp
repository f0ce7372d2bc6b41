#pragma once

#include <string_view>

namespace heed::detail {

// The bytes that this process may have: the machine's memory and swap, within `ulimit -v`, `ulimit
// -d` and the limits of its control groups. What is already in use is not subtracted.
double usable_memory();

// Refuses work that needs more bytes than that: "out of memory: WHAT needs ...; ADVICE".
void check_memory(double bytes, std::string_view what, std::string_view advice);

}  // namespace heed::detail
