#pragma once

#include <string>

#include "autograd/kernels/matrix.hpp"

namespace heed::detail {

// While one lives, OpenBLAS is ready for blas_multiply() and starts no threads of its own.
class SerialBlas {
 public:
  SerialBlas();
  ~SerialBlas();
  SerialBlas(const SerialBlas&) = delete;
  SerialBlas& operator=(const SerialBlas&) = delete;
};

// c = a b by OpenBLAS, on this thread.
void blas_multiply(const Matrix& a, const Matrix& b, const Product& c);

std::string blas_description();

}  // namespace heed::detail
