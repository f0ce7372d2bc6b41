#include "autograd/ops/einsum_equation.hpp"

#include <algorithm>

namespace heed::detail {

namespace {

constexpr std::string_view ellipsis = "...";

bool is_subscript(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }

// The labels of the last `count` dimensions under an ellipsis: "210" for three.
std::string ellipsis_labels(int count) {
  std::string labels;
  while (count-- > 0) labels += static_cast<char>('0' + count);
  return labels;
}

// The letters of one operand or of the result, and where among them the ellipsis stands.
struct Subscripts {
  std::string letters;
  std::size_t gap = std::string::npos;

  explicit Subscripts(std::string_view text) {
    for (std::size_t i = 0; i < text.size(); ++i) {
      if (is_subscript(text[i])) {
        letters += text[i];
      } else if (!has_gap() && text.substr(i).starts_with(ellipsis)) {
        gap = letters.size();
        i += ellipsis.size() - 1;
      } else if (text[i] != ' ') {
        fail(R"(einsum: "{}" may hold only the letters a-z and A-Z, and "..." once)", text);
      }
    }
  }

  bool has_gap() const { return gap != std::string::npos; }
  std::string labels(int under_gap) const {
    return has_gap() ? std::string(letters).insert(gap, ellipsis_labels(under_gap)) : letters;
  }
};

// Notes the size of each of an operand's labels.
void add_sizes(const std::string& labels, const Shape& shape, std::map<char, int>& sizes) {
  for (int dim = 0; dim < shape.rank(); ++dim) {
    const char label = labels[dim];
    if (shape[static_cast<int>(labels.find(label))] != shape[dim]) {
      fail("einsum: subscript {} is repeated for dimensions of {} that differ", label, shape);
    }
    int& size = sizes.try_emplace(label, 1).first->second;
    if (size == 1) size = shape[dim];
    if (shape[dim] != 1 && shape[dim] != size) {
      fail("einsum: subscript {} has size {} in {}, but size {} in an earlier operand",
           is_subscript(label) ? std::string(1, label) : std::string(ellipsis), shape[dim], shape,
           size);
    }
  }
}

}  // namespace

Equation read_equation(std::string_view text, const std::vector<Shape>& shapes) {
  const std::size_t arrow = text.find("->");
  std::string_view left = text.substr(0, arrow);
  if (const auto count = std::ranges::count(left, ',') + 1; count != std::ssize(shapes)) {
    fail(R"(einsum: the number of operands is {}, but "{}" has {})", shapes.size(), text, count);
  }

  Equation equation;
  equation.operands.reserve(shapes.size());
  std::map<char, int> uses;
  int most_under_gap = 0;
  for (const Shape& shape : shapes) {
    const std::string_view term = left.substr(0, left.find(','));
    left.remove_prefix(std::min(term.size() + 1, left.size()));
    const Subscripts subscripts(term);
    const auto spare = shape.rank() - std::ssize(subscripts.letters);
    if (spare < 0 || (spare > 0 && !subscripts.has_gap())) {
      fail(R"(einsum: the subscripts "{}" do not fit an operand of shape {})", term, shape);
    }
    most_under_gap = std::max(most_under_gap, static_cast<int>(spare));
    for (char letter : subscripts.letters) ++uses[letter];
    equation.operands.push_back(subscripts.labels(static_cast<int>(spare)));
    add_sizes(equation.operands.back(), shape, equation.sizes);
  }

  if (arrow == std::string_view::npos) {
    equation.result = ellipsis_labels(most_under_gap);
    for (const auto& [letter, count] : uses) {
      if (count == 1) equation.result += letter;
    }
    return equation;
  }
  const Subscripts result(text.substr(arrow + 2));
  for (char letter : result.letters) {
    if (!uses.contains(letter)) {
      fail(R"(einsum: the result's subscript {} is in no operand of "{}")", letter, text);
    }
    if (std::ranges::count(result.letters, letter) > 1) {
      fail(R"(einsum: the result's subscript {} is repeated in "{}")", letter, text);
    }
  }
  equation.result = result.labels(most_under_gap);
  return equation;
}

}  // namespace heed::detail
