#include <dlfcn.h>
#include <omp.h>

#include <csignal>
#include <limits>

#include "tests/support/catch.hpp"

namespace {

void host_handler(int /*signal*/) {}

}  // namespace

TEST_CASE("heed in a shared library leaves the host's threads, denormals and signals alone") {
  omp_set_num_threads(5);
  std::signal(SIGINT, host_handler);

  void* plugin = dlopen(HEED_PLUGIN, RTLD_NOW);
  REQUIRE(plugin != nullptr);
  const auto train = reinterpret_cast<double (*)()>(dlsym(plugin, "train_in_plugin"));
  REQUIRE(train != nullptr);
  CHECK(train() > 0);

  CHECK(omp_get_max_threads() == 5);
  CHECK(std::signal(SIGINT, SIG_DFL) == host_handler);
  int with_denormals = 0;
#pragma omp parallel num_threads(3) reduction(+ : with_denormals)
  {
    const volatile float smallest_normal = std::numeric_limits<float>::min();
    with_denormals += smallest_normal / 2 > 0 ? 1 : 0;
  }
  CHECK(with_denormals == 3);
}
