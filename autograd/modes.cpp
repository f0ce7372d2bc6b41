#include "autograd/modes.hpp"

#include <cstdlib>
#include <string_view>

namespace heed::detail {

bool reference_by_default() {
  static const bool on = [] {
    const char* value = std::getenv("HEED_REFERENCE");
    return value != nullptr && std::string_view(value) == "1";
  }();
  return on;
}

}  // namespace heed::detail
