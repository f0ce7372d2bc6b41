#include "autograd/print.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <ostream>

#include "autograd/array.hpp"
#include "autograd/tensor.hpp"

namespace heed {
namespace {

using CellText = std::function<std::string(int index)>;

// Nested brackets, one row to a line, every cell as wide as the widest.
class Printer {
 public:
  Printer(const Shape& shape, CellText cell) : shape_(shape), cell_(std::move(cell)) {}

  std::string text() {
    if (shape_.rank() == 0) return cell_(0);
    if (shape_.numel() == 0) return fmt::format("[] shape {}", shape_);
    block(0, 0);  // a first pass finds the width
    return fmt::format("{} shape {}", block(0, 0), shape_);
  }

 private:
  std::string block(int dim, int index) {
    if (dim == shape_.rank()) {
      const std::string cell = cell_(index);
      width_ = std::max(width_, cell.size());
      return std::string(width_ - cell.size(), ' ') + cell;
    }
    constexpr int edge = 3;
    const int size = shape_[dim], below = shape_.rank() - 1 - dim;
    const bool shorten = size > 2 * edge + 1 && shape_.numel() > 200;
    const std::string gap =
        std::string(",").append(below, '\n') + std::string(below > 0 ? dim + 1 : 1, ' ');
    std::string text = "[";
    for (int i = 0; i < size; ++i) {
      if (i > 0) text += gap;
      if (shorten && i == edge) {
        text += "..." + gap;
        i = size - edge;
      }
      text += block(dim + 1, index * size + i);
    }
    return text + "]";
  }

  Shape shape_;
  CellText cell_;
  std::size_t width_ = 0;
};

}  // namespace

std::string to_string(const Tensor& x) {
  if (!x.defined()) return "undefined";
  float largest = 0;
  bool whole = true;
  for (float value : x.values()) {
    if (!std::isfinite(value)) continue;
    largest = std::max(largest, std::abs(value));
    whole &= value == std::round(value);
  }
  const bool scientific = largest >= 1e7F || (largest > 0 && largest < 1e-3F);
  const auto cell = [&](int i) {
    const float value = x.data()[i];
    if (std::isnan(value)) return std::string("nan");
    return scientific ? fmt::format("{:.3e}", value) : fmt::format("{:.{}f}", value, whole ? 0 : 4);
  };
  return Printer(x.shape(), cell).text();
}

fmt::format_context::iterator detail::TensorFormatter::format(const Tensor& x,
                                                              fmt::format_context& context) const {
  const auto cell = [&](int i) {
    fmt::memory_buffer text;
    fmt::format_context to_text(fmt::appender(text), context.args(), context.locale());
    number_.format(x.data()[i], to_text);
    return fmt::to_string(text);
  };
  return fmt::format_to(context.out(), "{}",
                        plain_ || !x.defined() ? to_string(x) : Printer(x.shape(), cell).text());
}

std::ostream& operator<<(std::ostream& out, const Tensor& x) { return out << to_string(x); }

template <class T>
std::string to_string(const Array<T>& x) {
  if (!x.defined()) return "undefined";
  return Printer(x.shape(), [&](int i) { return std::to_string(x[i]); }).text();
}
template std::string to_string(const Ids&);
template std::string to_string(const Mask&);

}  // namespace heed
