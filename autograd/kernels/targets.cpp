#include "autograd/kernels/targets.hpp"

#include <hwy/targets.h>

namespace heed::detail {
namespace {

std::string target_name(std::int64_t target) {
  if (target == HWY_AVX3) return "AVX-512";
  return target == HWY_AVX2 || target == HWY_NEON ? hwy::TargetName(target) : "portable";
}

}  // namespace

std::string best_vector_target() {
  return target_name(hwy::SupportedAndGeneratedTargets().front());
}
bool cpu_has_avx2() { return (hwy::SupportedTargets() & HWY_AVX2) != 0; }
bool cpu_has_avx512() { return (hwy::SupportedTargets() & HWY_AVX3) != 0; }

void for_each_vector_target(const std::function<void(const std::string& name)>& run) {
  struct Restore {
    ~Restore() { hwy::SetSupportedTargetsForTest(0); }
  } restore;
  for (std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    run(target_name(target));
  }
}

}  // namespace heed::detail
