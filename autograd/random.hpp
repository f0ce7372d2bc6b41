#pragma once

#include <cstdint>
#include <utility>
#include <vector>

namespace heed {

// Seeded random numbers (SplitMix64). Unlike the distributions of <random>, a seed gives the same
// draws with every standard library.
class Random {
 public:
  // Each stream of a seed is independent: Random(seed, step) depends on nothing that came before.
  explicit Random(std::uint64_t seed, std::uint64_t stream = 0);

  std::uint64_t bits();
  int below(int bound);  // 0 to bound - 1
  double uniform();      // in [0, 1)
  double normal();       // mean 0, standard deviation 1

  template <class T>
  void shuffle(std::vector<T>& items) {
    for (int n = static_cast<int>(items.size()); n > 1; --n) {
      std::swap(items[n - 1], items[below(n)]);
    }
  }

 private:
  std::uint64_t state_;
};

// This thread's generator for randn(), rand() and new layers' weights. It starts from seed 0.
Random& default_random();
void manual_seed(std::uint64_t seed);

}  // namespace heed
