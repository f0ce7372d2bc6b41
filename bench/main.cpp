// Times each workload and prints one line of JSON for it.

#include <sys/resource.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <chrono>

#include "autograd/error.hpp"
#include "autograd/random.hpp"
#include "autograd/runtime.hpp"
#include "bench/workloads.hpp"

namespace {

// After three steps to warm up, the median of at least five.
double median_milliseconds(const std::function<void()>& step, double seconds) {
  using Clock = std::chrono::steady_clock;
  for (int i = 0; i < 3; ++i) step();
  std::vector<double> times;
  const auto end = Clock::now() + std::chrono::duration<double>(seconds);
  while (times.size() < 5 || Clock::now() < end) {
    const auto start = Clock::now();
    step();
    times.push_back(std::chrono::duration<double, std::milli>(Clock::now() - start).count());
  }
  std::sort(times.begin(), times.end());
  return (times[times.size() / 2] + times[(times.size() - 1) / 2]) / 2;
}

// Of the whole process so far: run one workload at a time to compare it.
long peak_megabytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
#ifdef __APPLE__
  return usage.ru_maxrss >> 20;
#else
  return usage.ru_maxrss >> 10;
#endif
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<Workload> all = workloads();
  std::vector<std::string> known, names;
  known.reserve(all.size());
  for (const Workload& workload : all) known.push_back(workload.name);
  int threads = heed::thread_count();
  double seconds = 3;

  CLI::App app("Times heed's benchmark workloads. Example: ./run bench small-ops --threads 2");
  app.add_option("names", names, "The workloads to run (default: all)")
      ->check(CLI::IsMember(known));
  app.add_option("--threads", threads, "Threads to use")->check(CLI::Range(1, 1024));
  app.add_option("--seconds", seconds, "How long to time each one")->check(CLI::Range(0.0, 3600.0));
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }

  heed::set_thread_count(threads);
  for (const std::string& name : names.empty() ? known : names) {
    heed::manual_seed(0);
    const Workload& workload = all[std::find(known.begin(), known.end(), name) - known.begin()];
    const double milliseconds = median_milliseconds(workload.make(), seconds);
    fmt::print(R"({{"workload": "{}", "threads": {}, "ms": {:.2f}, "peak_rss_mb": {}}})"
               "\n",
               name, threads, milliseconds, peak_megabytes());
    std::fflush(stdout);
  }
}
