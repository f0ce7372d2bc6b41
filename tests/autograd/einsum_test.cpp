#include <heed/ops.hpp>
#include <map>
#include <string>
#include <vector>

#include "tests/support/einsum.hpp"
#include "tests/support/tensors.hpp"

using namespace heed;
using namespace heed::testing;

namespace {

// The definition: a loop over every value of the letters a to d.
Tensor einsum_by_loops(const std::vector<std::string>& terms, const std::vector<Tensor>& operands,
                       const std::string& result, std::map<char, int> sizes) {
  Shape shape;
  for (char letter : result) shape = shape.inserted(-1, sizes[letter]);
  Tensor y = zeros(shape);
  int count = 1;
  for (const auto& [letter, size] : sizes) count *= size;
  for (int n = 0; n < count; ++n) {
    std::map<char, int> index;
    int rest = n;
    for (const auto& [letter, size] : sizes) {
      index[letter] = rest % size;
      rest /= size;
    }
    const auto offset = [&](const std::string& term, const Shape& of) {
      int at = 0;
      for (int dim = 0; dim < of.rank(); ++dim) at = at * of[dim] + index[term[dim]] % of[dim];
      return at;
    };
    float product = 1;
    for (std::size_t i = 0; i < terms.size(); ++i) {
      product *= operands[i].data()[offset(terms[i], operands[i].shape())];
    }
    y.mutable_data()[offset(result, shape)] += product;
  }
  return y;
}

}  // namespace

TEST_CASE("einsum agrees with its definition on random equations") {
  Random random(1);
  for (int trial = 0; trial < 300; ++trial) {
    std::vector<std::string> terms(1 + random.below(4));
    std::vector<Tensor> operands;
    std::map<char, int> sizes;
    std::string equation, result;
    for (std::string& term : terms) {
      const int broadcast = random.below(8);  // the letter, if any, that has size 1 here
      Shape shape;
      for (int rank = random.below(5); rank > 0; --rank) {
        const int letter = random.below(4), size = letter == broadcast ? 1 : 2 + letter % 2;
        term += static_cast<char>('a' + letter);
        shape = shape.inserted(-1, size);
        sizes[term.back()] = std::max(sizes[term.back()], size);
      }
      equation += operands.empty() ? "" : ",";
      equation += term;
      operands.push_back(randn(shape, random));
    }
    for (const auto& [letter, size] : sizes) {
      if (random.below(2) == 0) {
        result.insert(random.below(static_cast<int>(result.size()) + 1), 1, letter);
      }
    }
    equation += "->";
    equation += result;
    CAPTURE(equation);
    CHECK(
        agree(einsum(equation, operands), einsum_by_loops(terms, operands, result, sizes), 1e-4F));
  }
}

TEST_CASE("einsum gives a result or an Error for any text") {
  const std::vector<std::string> pieces{"a", "b",  "c",   "Z",  "a", "b", ",", ",",
                                        " ", "->", "...", "..", "-", ">", "0", "\xff"};
  Random random(2);
  int accepted = 0, refused = 0;
  for (int trial = 0; trial < 3000; ++trial) {
    std::string text;
    for (int length = random.below(9); length > 0; --length) text += pieces[random.below(16)];
    CAPTURE(text);
    try {
      einsum_on_ones(text);
      ++accepted;
    } catch (const Error& error) {
      ++refused;
      REQUIRE_THAT(error.what(), mentions("einsum: "));
    }
  }
  CHECK(accepted > 500);
  CHECK(refused > 500);
}

TEST_CASE("einsum handles empty dimensions and names what is wrong") {
  CHECK(agree(einsum("ij,jk", ones({2, 0}), ones({0, 3})), zeros({2, 3})));
  const Tensor m = ones({2, 3}), wide = ones({1, 1, 1, 1});
  CHECK_THROWS_WITH(einsum("ij,jk", m), mentions("operands is 1, but \"ij,jk\" has 2"));
  CHECK_THROWS_WITH(einsum("", std::vector<Tensor>{}), mentions("operands is 0"));
  CHECK_THROWS_WITH(einsum("ij,jk", m, m), mentions("j has size 2 in [2, 3], but size 3"));
  CHECK_THROWS_WITH(einsum("...,...", m, ones({2})), mentions("subscript ... has size 2"));
  CHECK_THROWS_WITH(einsum("i", m), mentions("\"i\" do not fit an operand of shape [2, 3]"));
  CHECK_THROWS_WITH(einsum("ii", m), mentions("i is repeated for dimensions of [2, 3]"));
  CHECK_THROWS_WITH(einsum("ij->k", m), mentions("k is in no operand"));
  CHECK_THROWS_WITH(einsum("ij->ii", m), mentions("result's subscript i is repeated"));
  CHECK_THROWS_WITH(einsum("i1", m), mentions("only the letters"));
  CHECK_THROWS_WITH(einsum("abcd,efgh", wide, wide), mentions("8 dimensions, and the limit is 7"));
  CHECK_THROWS_WITH(einsum("ij", Tensor()), mentions("einsum") && mentions("undefined"));
}
