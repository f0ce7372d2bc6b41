#include "autograd/profile.hpp"

#include <thread>

#include "autograd/graph.hpp"
#include "tests/support/tensors.hpp"

using namespace heed;
using namespace heed::testing;

namespace {

Profile::Row row_named(const Profile& profile, const std::string& name) {
  for (const Profile::Row& row : profile.rows()) {
    if (row.name == name) return row;
  }
  return {};
}

}  // namespace

TEST_CASE("a profile counts each operation's calls and products, on any number of threads") {
  const Tensor a = variable({6, 50, 70}), b = variable({6, 70, 30});
  const Tensor x = randn({2000, 40}), w = variable({20, 40});
  on_several_threads([&] {
    const Profile profile;
    (sum(tanh(tanh(matmul(a, b)))) + sum(linear(x, w))).backward();

    CHECK(row_named(profile, "tanh").forward.calls == 2);
    CHECK(row_named(profile, "tanh").backward.calls == 2);
    CHECK(row_named(profile, "tanh").forward.flops == 0);
    CHECK(row_named(profile, "matmul").forward.flops == 2 * 6 * 50 * 70 * 30);
    CHECK(row_named(profile, "matmul").backward.flops == 4 * 6 * 50 * 70 * 30);
    CHECK(row_named(profile, "linear").backward.flops == 2 * 2000 * 40 * 20);  // x is a constant
    CHECK_THAT(profile.table(), mentions("matmul"));
  });
}

TEST_CASE("a user's operation has a row, which takes in what its backward function calls") {
  const Tensor x = variable({3, 3});
  const Profile profile;
  const Tensor y = record("mine", x.clone(), {x},
                          [](const Tensor& dy, Gradients& dx) { dx[0] += matmul(dy, dy); });
  sum(y).backward();
  CHECK(row_named(profile, "mine").backward.flops == 54);
  CHECK(row_named(profile, "matmul").forward.calls == 0);
}

TEST_CASE("a profile sees neither other threads nor an inner profile's operations") {
  const Tensor x = randn({4, 4});
  const Profile outer;
  std::thread([&] { matmul(x, x); }).join();
  {
    const Profile inner;
    matmul(x, x);
    CHECK(row_named(inner, "matmul").forward.flops == 128);
  }
  tanh(x);
  REQUIRE(outer.rows().size() == 1);
  CHECK(row_named(outer, "tanh").forward.flops == 0);
}
