#include "autograd/runtime.hpp"

#include <omp.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <fstream>

#include "autograd/error.hpp"
#include "autograd/kernels/blas.hpp"
#include "autograd/kernels/targets.hpp"

namespace heed {
namespace {

constexpr int max_threads = 1024;
std::atomic<int> chosen_threads = 0;

}  // namespace

int detail::cpu_quota(const std::string& cgroup) {
  double quota = 0, period = 0;
  if (!(std::ifstream(cgroup + "/cpu.max") >> quota >> period)) {  // version 2, then version 1
    std::ifstream(cgroup + "/cpu/cpu.cfs_quota_us") >> quota;
    std::ifstream(cgroup + "/cpu/cpu.cfs_period_us") >> period;
  }
  return quota > 0 && period > 0 ? static_cast<int>(std::ceil(quota / period)) : max_threads;
}

int thread_count() {
  if (const int chosen = chosen_threads.load(std::memory_order_relaxed)) return chosen;
  static const int by_default =
      std::min(omp_get_max_threads(), detail::cpu_quota("/sys/fs/cgroup"));
  return by_default;
}

void set_thread_count(int threads) {
  if (threads < 0 || threads > max_threads) {
    detail::fail("the thread count must be from 1 to {}, got {}", max_threads, threads);
  }
  chosen_threads = threads;
}

std::string version() { return HEED_VERSION; }
std::string vector_instructions() { return detail::best_vector_target(); }
std::string blas_kernel() { return detail::blas_description(); }

}  // namespace heed
