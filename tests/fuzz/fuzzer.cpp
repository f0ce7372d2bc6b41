// libFuzzer's way into the reader that HEED_READER names. `./run fuzz` runs it on each in turn.

#include "tests/support/readers.hpp"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using namespace heed::testing;
  static const Reader reader = [] {
    heed::set_thread_count(1);
    const char* name = std::getenv("HEED_READER");
    for (const Reader& candidate : all_readers()) {
      if (name != nullptr && candidate.name == name) return candidate;
    }
    throw std::runtime_error("HEED_READER must name a folder of tests/fixtures/inputs");
  }();
  accepts(reader, std::string(data, size));
  return 0;
}
