#include "autograd/random.hpp"

#include <cmath>
#include <numbers>

#include "autograd/error.hpp"

namespace heed {
namespace {

// SplitMix64 (Steele et al., 2014) scrambles a counter that steps by the golden ratio.
constexpr std::uint64_t golden_ratio = 0x9e3779b97f4a7c15;

std::uint64_t scramble(std::uint64_t z) {
  z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
  z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
  return z ^ (z >> 31);
}

}  // namespace

Random::Random(std::uint64_t seed, std::uint64_t stream)
    : state_(scramble(scramble(seed + golden_ratio) + stream)) {}

std::uint64_t Random::bits() { return scramble(state_ += golden_ratio); }

int Random::below(int bound) {
  if (bound <= 0) detail::fail("Random::below: the bound must be positive, got {}", bound);
  return static_cast<int>(bits() % static_cast<std::uint64_t>(bound));
}

double Random::uniform() { return static_cast<double>(bits() >> 11) * 0x1p-53; }

// The Box-Muller transform.
double Random::normal() {
  const double radius = std::sqrt(-2 * std::log(1 - uniform()));
  return radius * std::cos(2 * std::numbers::pi * uniform());
}

Random& default_random() {
  thread_local Random random(0);
  return random;
}

void manual_seed(std::uint64_t seed) { default_random() = Random(seed); }

}  // namespace heed
