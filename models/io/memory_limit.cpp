#include "models/io/memory_limit.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <limits>
#include <string>

#include "autograd/error.hpp"

namespace heed::detail {
namespace {

constexpr double no_memory_limit = std::numeric_limits<double>::infinity();

// The least number in `file` of this process's control group and its ancestors, whose limits bind
// it too. Each line of /proc/self/cgroup is "ID:CONTROLLER:GROUP", with no controller in version 2.
// A group without a limit has no number in its file.
double control_group_limit(const std::string& controller, const char* file) {
  double least = no_memory_limit;
  std::ifstream groups("/proc/self/cgroup");
  for (std::string id, name, group; std::getline(groups, id, ':') &&
                                    std::getline(groups, name, ':') &&
                                    std::getline(groups, group);) {
    if (name != controller) continue;
    std::filesystem::path folder = std::filesystem::path("/sys/fs/cgroup") / controller;
    for (const std::filesystem::path& part : std::filesystem::path(group)) {
      folder /= part.relative_path();
      if (std::uint64_t bytes = 0; std::ifstream(folder / file) >> bytes) {
        least = std::min(least, static_cast<double>(bytes));
      }
    }
  }
  return least;
}

// A system without /proc/meminfo counts as having none.
double machine_swap() {
  std::ifstream table("/proc/meminfo");
  for (std::string word; table >> word;) {
    if (double kibibytes = 0; word == "SwapTotal:" && table >> kibibytes) return 1024 * kibibytes;
  }
  return 0;
}

}  // namespace

double usable_memory() {
  const long pages = sysconf(_SC_PHYS_PAGES);
  const double physical =
      std::min({pages > 0 ? static_cast<double>(pages) * sysconf(_SC_PAGESIZE) : no_memory_limit,
                control_group_limit("", "memory.max"),
                control_group_limit("memory", "memory.limit_in_bytes")});
  const double swap = std::min(machine_swap(), control_group_limit("", "memory.swap.max"));
  double least =
      std::min(physical + swap, control_group_limit("memory", "memory.memsw.limit_in_bytes"));
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    if (rlimit limit{}; getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY) {
      least = std::min(least, static_cast<double>(limit.rlim_cur));
    }
  }
  return least;
}

void check_memory(double bytes, std::string_view what, std::string_view advice) {
  if (bytes < 100e6) return;  // not worth reading the limits for
  if (const double usable = usable_memory(); bytes > usable) {
    fail("out of memory: {} needs {:.1f} GB, and this process may use {:.1f} GB; {}", what,
         bytes / 1e9, usable / 1e9, advice);
  }
}

}  // namespace heed::detail
