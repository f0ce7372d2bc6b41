#include "nn/positions.hpp"

#include <cmath>

namespace heed {

Tensor sinusoidal_positions(int count, int size, int first) {
  Tensor table = Tensor::uninitialized({count, size});
  float* out = table.mutable_data();
  for (int column = 0; column < size; column += 2) {
    const double frequency = std::pow(10000.0, -static_cast<double>(column) / size);
    for (int row = 0; row < count; ++row) {
      const double angle = (first + row) * frequency;
      out[row * size + column] = static_cast<float>(std::sin(angle));
      if (column + 1 < size) out[row * size + column + 1] = static_cast<float>(std::cos(angle));
    }
  }
  return table;
}

}  // namespace heed
