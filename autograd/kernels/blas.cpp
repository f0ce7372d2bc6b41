#include "autograd/kernels/blas.hpp"

#include <cblas.h>
#include <omp.h>

#include <algorithm>
#include <cstdlib>
#include <mutex>
#include <string_view>

#include "autograd/kernels/targets.hpp"

#if defined(__ELF__)
// Internal to OpenBLAS, and missing from builds for a single CPU.
extern "C" [[gnu::weak]] void gotoblas_dynamic_init();
extern "C" [[gnu::weak]] void gotoblas_dynamic_quit();
#endif

namespace heed::detail {
namespace {

// Before 0.3.25, OpenBLAS takes a CPU that it does not know for a Prescott of 2004, and runs five
// times slower. It chooses again if asked. A host program opts out with HEED_KEEP_BLAS_KERNEL=1.
void correct_blas_kernel() {
#if defined(__ELF__)
  constexpr const char* variable = "OPENBLAS_CORETYPE";
  if (std::string_view(openblas_get_corename()) != "Prescott" || !cpu_has_avx2()) return;
  if (std::getenv(variable) != nullptr || std::getenv("HEED_KEEP_BLAS_KERNEL") != nullptr) return;
  if (gotoblas_dynamic_init == nullptr || gotoblas_dynamic_quit == nullptr) return;
  setenv(variable, cpu_has_avx512() ? "SkylakeX" : "Haswell", 0);
  gotoblas_dynamic_quit();
  gotoblas_dynamic_init();
  unsetenv(variable);
#endif
}

// OpenBLAS's pthread build has one thread count for the whole process. The first user lowers it
// and the last one puts it back.
std::mutex blas_mutex;
int blas_users = 0, host_blas_threads = 0;

}  // namespace

SerialBlas::SerialBlas() {
  static std::once_flag once;
  std::call_once(once, correct_blas_kernel);
  if (openblas_get_parallel() != OPENBLAS_THREAD) return;
  const std::lock_guard lock(blas_mutex);
  if (blas_users++ > 0) return;
  host_blas_threads = openblas_get_num_threads();
  openblas_set_num_threads(1);
}

SerialBlas::~SerialBlas() {
  if (openblas_get_parallel() != OPENBLAS_THREAD) return;
  const std::lock_guard lock(blas_mutex);
  if (--blas_users == 0) openblas_set_num_threads(host_blas_threads);
}

void blas_multiply(const Matrix& a, const Matrix& b, const Product& c) {
  for (int i = 0; c.bias != nullptr && i < a.rows; ++i) {
    std::copy_n(c.bias, b.columns, c.data + i * c.row_stride);
  }
  const auto by_rows = [](const Matrix& m) {
    return m.column_stride == 1 && m.row_stride >= m.columns;
  };
  const auto layout = [&](const Matrix& m) { return by_rows(m) ? CblasNoTrans : CblasTrans; };
  const auto stride = [&](const Matrix& m) { return by_rows(m) ? m.row_stride : m.column_stride; };

  const int host_threads = omp_get_max_threads();  // which OpenBLAS's OpenMP build follows
  omp_set_num_threads(1);
  cblas_sgemm(CblasRowMajor, layout(a), layout(b), a.rows, b.columns, a.columns, 1, a.data,
              stride(a), b.data, stride(b), c.add || c.bias != nullptr ? 1 : 0, c.data,
              c.row_stride);
  omp_set_num_threads(host_threads);
}

std::string blas_description() {
  const SerialBlas ready;
  const std::string config = openblas_get_config();  // "OpenBLAS 0.3.21 NO_LAPACKE ..."
  return config.substr(0, config.find(' ', config.find(' ') + 1)) + " " + openblas_get_corename();
}

}  // namespace heed::detail
