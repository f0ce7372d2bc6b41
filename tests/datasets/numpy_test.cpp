#include <heed/numpy.hpp>

#include "tests/support/temporary_folder.hpp"
#include "tests/support/tensors.hpp"

using namespace heed;
using namespace heed::testing;

namespace {

const std::filesystem::path numpy_files = HEED_FIXTURES "/numpy";

std::string with_replaced(std::string bytes, const std::string& old, const std::string& by) {
  return bytes.replace(bytes.find(old), old.size(), by);
}

}  // namespace

TEST_CASE("save_npy writes the bytes that NumPy does, and load_npy reads them") {
  const TemporaryFolder folder;
  const Tensor x({{1.5F, -2, 3}, {4, 5, 6}});
  save_npy(folder / "float32.npy", x);
  save_npy(folder / "int64.npy", Ids({4, -7}));
  save_npy(folder / "bool.npy", Mask::full({}, 2));
  for (const char* name : {"float32.npy", "int64.npy", "bool.npy"}) {
    CHECK(contents_of(folder / name) == contents_of(numpy_files / name));
  }
  CHECK(agree(load_npy(numpy_files / "float32.npy").tensor(), x));
  CHECK(load_npy(numpy_files / "int64.npy").ids().values() == std::vector{4, -7});
  CHECK(load_npy(numpy_files / "bool.npy").mask().shape() == Shape{});

  const std::string from_python_2 =
      with_replaced(contents_of(folder / "float32.npy"), "(2, 3), }  ", "(2L, 3L), }");
  CHECK(agree(load_npy(folder.write("old.npy", from_python_2)).tensor(), x));
}

TEST_CASE("every element type is read from npz and safetensors files, if it fits") {
  const Tensor counting = reshape(arange(24), {2, 3, 4});
  for (const NamedArrays& arrays :
       {load_npz(numpy_files / "types.npz"), load_safetensors(numpy_files / "types.safetensors")}) {
    for (const std::string code :
         {"f2", "f4", "f8", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8"}) {
      CAPTURE(code);
      CHECK(agree(arrays[code].tensor(), counting, 0));
      if (code[0] != 'f') CHECK(agree(to_tensor(arrays[code].ids()), counting, 0));
    }
    CHECK(arrays["real"].mask().values() == (arrays["i8"].ids() % 2 == 1).values());
    CHECK_THROWS_WITH(arrays["f4"].ids(), mentions("real numbers"));
    CHECK_THROWS_WITH(arrays["u1"].mask(), mentions("the value 2"));
    CHECK_THROWS_WITH(arrays["huge"].ids(), mentions("1099511627776 is too large"));
    CHECK_THROWS_WITH(arrays["vast"].tensor(), mentions("\"vast\" in"));
    CHECK_THROWS_WITH(arrays["absent"], mentions("no array \"absent\""));
  }

  const NamedArrays arrays = load_npz(numpy_files / "types.npz");
  for (const char* name : {"big-endian", "by-columns", "größe"}) {
    CHECK(agree(arrays[name].tensor(), counting, 0));
  }
  CHECK(arrays["empty"].tensor().shape() == Shape{0, 3});
  CHECK_THROWS_WITH(arrays["words"].tensor(), mentions("'<U3'"));
  CHECK_THROWS_WITH(arrays["records"].tensor(), mentions("records"));
}

TEST_CASE("tensors, ids and masks come back from both kinds of archive") {
  const TemporaryFolder folder;
  manual_seed(1);
  const Tensor x = randn({700, 500});
  const NamedArrays saved = {
      {"real", Mask({1, 0, 1})}, {"layer/größe", x}, {"ids", Ids({{4, -7}})}, {"none", zeros({0})}};
  save_npz(folder / "a.npz", saved);
  save_safetensors(folder / "a.safetensors", saved);
  for (const NamedArrays& loaded :
       {load_npz(folder / "a.npz"), load_safetensors(folder / "a.safetensors")}) {
    CHECK(loaded.names().size() == 4);
    CHECK(agree(loaded["layer/größe"].tensor(), x, 0));
    CHECK(loaded["ids"].ids().at({0, 1}) == -7);
    CHECK(count_true(loaded["real"].mask()) == 2);
    CHECK(loaded["none"].shape() == Shape{0});
  }
  const TensorFile file = load_tensors(folder / "a.safetensors");
  CHECK(agree(file.at("layer/größe"), x, 0));
  CHECK_THROWS_WITH(file.at("ids"), mentions("load_safetensors"));
  CHECK_THROWS_WITH(file.at("absent"), mentions("no tensor"));
  save_npz(folder / "empty.npz", {});
  CHECK(load_npz(folder / "empty.npz").names().empty());
  CHECK_THROWS_WITH(save_npz(folder / "b.npz", {{"x", x}, {"x", x}}), mentions("two arrays"));
  CHECK_THROWS_WITH(save_npy(folder / "b.npy", Tensor()), mentions("undefined"));
}

TEST_CASE("float64 weights load as float32") {
  const TemporaryFolder folder;
  save_safetensors(folder / "a", {{"weight", load_npz(numpy_files / "types.npz")["f8"]}});
  CHECK(contents_of(folder / "a").find("F64") != std::string::npos);
  CHECK(sum(load_tensors(folder / "a").at("weight")).item() == 276);
  CHECK_THROWS_WITH(load_tensors(numpy_files / "types.safetensors"),
                    mentions("tensor \"vast\": the value 1e+300"));
}

TEST_CASE("a damaged or mistaken NumPy file is refused, with the cause") {
  const TemporaryFolder folder;
  const std::string npy = contents_of(numpy_files / "float32.npy");
  const auto load = [&](const std::string& bytes) {
    return load_npy(folder.write("a.npy", bytes));
  };
  CHECK_THROWS_WITH(load(npy + "more"), mentions("a.npy: 4 bytes follow"));
  CHECK_THROWS_WITH(load(with_replaced(npy, "(2, 3), }        ", "(40000, 40000), }")),
                    mentions("truncated"));
  CHECK_THROWS_WITH(load(with_replaced(npy, "(2, 3)", "(2,-3)")), mentions("sizes"));
  CHECK_THROWS_WITH(load(with_replaced(npy, "<f4", "<c8")), mentions("'<c8'"));
  CHECK_THROWS_WITH(load(with_replaced(npy, "'<f4'", "'|O' ")), mentions("Python objects"));
  CHECK_THROWS_WITH(load("1,2,3\n4,5,6\n"), mentions("not a .npy file"));
  CHECK_THROWS_WITH(load_npy(numpy_files / "types.npz"), mentions("load_npz"));
  CHECK_THROWS_WITH(load_npz(numpy_files / "bool.npy"), mentions("load_npy"));
  for (std::size_t size = 0; size < npy.size(); size += 7) {
    CHECK_THROWS_AS(load(npy.substr(0, size)), Error);
  }

  save_npz(folder / "a.npz", {{"x", Ids({0x41414141})}});
  const std::string npz = contents_of(folder / "a.npz");
  CHECK_THROWS_WITH(load_npz(folder.write("b.npz", with_replaced(npz, "AAAA", "AAAB"))),
                    mentions("CRC"));
  CHECK_THROWS_AS(load_npz(folder.write("b.npz", npz.substr(0, npz.size() - 30))), Error);
}
