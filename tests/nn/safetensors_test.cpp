#include "nn/io/safetensors.hpp"

#include <sys/resource.h>

#include <csignal>

#include "nn/embedding.hpp"
#include "nn/linear.hpp"
#include "tests/support/temporary_folder.hpp"
#include "tests/support/tensors.hpp"

using namespace heed;
using namespace heed::testing;

namespace {

struct TiedPair : Module {
  Embedding embed = child("embed", Embedding(3, 2));
  Linear output = child("output", Linear(2, 3, {.weight = embed.weight}));
};

std::string safetensors_bytes(const std::string& header, const std::string& data) {
  const std::uint64_t size = header.size();
  return std::string(reinterpret_cast<const char*>(&size), 8) + header + data;
}

// While it lives, a write past `bytes` fails, as it does on a full disk.
class FileSizeLimit {
 public:
  explicit FileSizeLimit(rlim_t bytes) : handler_(std::signal(SIGXFSZ, SIG_IGN)) {
    getrlimit(RLIMIT_FSIZE, &before_);
    const rlimit limit{bytes, before_.rlim_max};
    setrlimit(RLIMIT_FSIZE, &limit);
  }
  ~FileSizeLimit() {
    setrlimit(RLIMIT_FSIZE, &before_);
    std::signal(SIGXFSZ, handler_);
  }

 private:
  void (*handler_)(int);
  rlimit before_{};
};

}  // namespace

TEST_CASE("tensors of any shape come back with their names, order and metadata") {
  const TemporaryFolder folder;
  Random random(1);
  std::vector<NamedTensor> saved = {{"\"größe\"\n", scalar(2)}, {"empty", zeros({0, 3})}};
  for (int rank = 5; rank > 0; --rank) {
    saved.push_back({std::to_string(rank), randn(random_shape(rank, random), random)});
  }
  save_tensors(folder / "t", saved, {{"note", "ü"}});
  const TensorFile loaded = load_tensors(folder / "t");
  CHECK(loaded.metadata == Metadata{{"note", "ü"}});
  REQUIRE(loaded.tensors.size() == saved.size());
  for (std::size_t i = 0; i < saved.size(); ++i) {
    CHECK(loaded.tensors[i].name == saved[i].name);
    CHECK(agree(loaded.tensors[i].tensor, saved[i].tensor, 0));
  }
  CHECK_THROWS_WITH(save_tensors(folder / "t", {saved[1], saved[1]}),
                    mentions("\"empty\" is taken"));
}

TEST_CASE("a saved file has the bytes that the safetensors format lays down") {
  const TemporaryFolder folder;
  save_tensors(folder / "t", {{"w", full({1}, 1)}});
  CHECK(contents_of(folder / "t") ==
        safetensors_bytes(R"({"w":{"data_offsets":[0,4],"dtype":"F32","shape":[1]}}  )",
                          std::string("\0\0\x80\x3f", 4)));
}

TEST_CASE("tied weights are saved once, load under any name, and stay tied") {
  const TemporaryFolder folder;
  const TiedPair first, second;
  save_weights(first, folder / "w");
  CHECK(load_tensors(folder / "w").tensors.size() == 2);
  load_weights(second, folder / "w");
  CHECK(agree(second.parameters(), first.parameters(), 0));

  const NamedTensor weight{"output.weight", ones({3, 2})}, bias{"output.bias", ones({3})};
  save_tensors(folder / "w", {weight, bias});
  load_weights(second, folder / "w");
  CHECK(agree(second.embed.weight, weight.tensor, 0));
  CHECK(second.embed.weight.data() == second.output.weight.data());

  save_tensors(folder / "w", {weight, bias, {"embed.weight", weight.tensor}});
  load_weights(first, folder / "w");
  CHECK(agree(first.embed.weight, weight.tensor, 0));
}

TEST_CASE("weights that do not fit are refused, and the module is unchanged") {
  const TemporaryFolder folder;
  const TiedPair module;
  const Tensor before = joined(module.parameters()).clone();
  const NamedTensor weight{"embed.weight", ones({3, 2})}, bias{"output.bias", ones({3})};
  const auto refuses = [&](const std::vector<NamedTensor>& tensors, const std::string& why) {
    save_tensors(folder / "w.safetensors", tensors);
    CHECK_THROWS_WITH(load_weights(module, folder / "w.safetensors"),
                      mentions("w.safetensors") && mentions(why));
    CHECK(agree(joined(module.parameters()), before, 0));
  };
  refuses({weight}, "\"output.bias\" is missing");
  refuses({weight, bias, {"spare", ones({1})}}, "no tensor \"spare\"");
  refuses({weight, {"output.bias", ones({4})}}, "has shape [4], but the model needs [3]");
  refuses({weight, bias, {"output.weight", zeros({3, 2})}}, "the model ties them");
}

TEST_CASE("weights load from a file that also holds integer and Boolean tensors") {
  const TemporaryFolder folder;
  const auto bytes_of = [](float value) {
    return std::string(reinterpret_cast<const char*>(&value), sizeof value);
  };
  const auto path = folder.write(
      "w", safetensors_bytes(R"({"position_ids":{"dtype":"I64","shape":[1,2],"data_offsets":[0,16]},
                                 "weight":{"dtype":"F32","shape":[1,1],"data_offsets":[16,20]},
                                 "mask":{"dtype":"BOOL","shape":[3],"data_offsets":[20,23]},
                                 "bias":{"dtype":"F32","shape":[1],"data_offsets":[23,27]}})",
                             std::string(16, '\1') + bytes_of(1.5) + "\1\1\1" + bytes_of(-2)));
  const Linear layer(1, 1);
  load_weights(layer, path);
  CHECK(layer.weight.item() == 1.5);
  CHECK(layer.bias.item() == -2);
  const TensorFile file = load_tensors(path);
  CHECK(file.tensors.size() == 2);
  CHECK(file.skipped == Metadata{{"mask", "BOOL"}, {"position_ids", "I64"}});

  // A quantised weight is not a buffer, and its bytes are not read as numbers.
  folder.write("w", safetensors_bytes(
                        R"({"weight":{"dtype":"I8","shape":[1,1],"data_offsets":[0,1]}})", "\1"));
  CHECK_THROWS_WITH(load_weights(layer, path), mentions("\"weight\" has dtype I8"));
}

TEST_CASE("a Git LFS pointer in place of weights is named as one") {
  const TemporaryFolder folder;
  const auto path =
      folder.write("model.safetensors", "version https://git-lfs.github.com/spec/v1\noid sha256:" +
                                            std::string(64, '0') + "\nsize 242043056\n");
  CHECK_THROWS_WITH(load_tensors(path), mentions("model.safetensors") && mentions("git lfs pull"));
}

TEST_CASE("a save does not write through a link that has its temporary name") {
  const TemporaryFolder folder;
  const auto other = folder.write("other", "precious");
  std::filesystem::create_symlink(other, folder / "a.partial");
  std::filesystem::create_hard_link(other, folder / "b.partial");
  for (const char* name : {"a", "b"}) {
    save_tensors(folder / name, {{"w", ones({1})}});
    CHECK(load_tensors(folder / name).tensors.size() == 1);
  }
  CHECK(contents_of(other) == "precious");
}

TEST_CASE("a damaged weights file is an error that names it") {
  const TemporaryFolder folder;
  const auto refuses = [&](const std::string& bytes, const std::string& why) {
    CHECK_THROWS_WITH(load_tensors(folder.write("bad.safetensors", bytes)),
                      mentions("bad.safetensors") && mentions(why));
  };
  const auto one = [](const char* type, const char* shape, const char* offsets) {
    return safetensors_bytes(fmt::format(R"({{"w":{{"dtype":"{}","shape":{},"data_offsets":{}}}}})",
                                         type, shape, offsets),
                             std::string(8, '\0'));
  };
  const std::string good = one("F32", "[2]", "[0,8]");
  REQUIRE(load_tensors(folder.write("good", good)).tensors.size() == 1);
  for (std::size_t size = 0; size < good.size(); ++size) refuses(good.substr(0, size), "truncated");

  refuses(good + "x", "1 bytes follow");
  refuses(std::string("\0\0\0\0\0\0\0\x10{}", 10), "1152921504606846976 bytes");
  refuses(one("C64", "[1]", "[0,8]"), "\"w\" has dtype \"C64\"");
  refuses(one("F32", "[3]", "[0,8]"), "does not fill");
  refuses(one("F32", "[-2]", "[0,8]"), "needs a dtype");
  refuses(one("F32", "[1]", "[4,8]"), "does not start");
  refuses(one("F32", "[4294967298]", "[0,8]"), "too large");
  refuses(one("F32", "[1000000000]", "[0,4000000000]"), "truncated within tensor \"w\"");
  refuses(one("F32", "[1,1,1,1,1,1,1,2]", "[0,8]"), "dimensions");
  refuses(safetensors_bytes(R"({"w":{},"w":{}})", ""), "listed twice");
  refuses(safetensors_bytes(std::string(100000, '['), ""), "nested");
  refuses(safetensors_bytes("{", ""), "not a safetensors file");
  CHECK_THROWS_WITH(load_tensors(folder / "absent"), mentions("absent"));

  Random random(1);
  int refused = 0;
  for (int trial = 0; trial < 300; ++trial) {
    std::string bytes = good;
    bytes[random.below(static_cast<int>(good.size()) - 8)] ^=
        static_cast<char>(1 << random.below(8));
    try {
      const TensorFile loaded = load_tensors(folder.write("bad", bytes));
      CHECK(loaded.tensors.at(0).tensor.numel() == 2);
    } catch (const Error&) {
      ++refused;
    }
  }
  CHECK(refused > 250);
}

TEST_CASE("a save that runs out of room leaves the old file and nothing else") {
  const TemporaryFolder folder;
  save_tensors(folder / "t", {{"old", ones({2})}});
  const auto save_large = [&] {
    const FileSizeLimit limit(1000);
    save_tensors(folder / "t", {{"new", ones({1000})}});
  };
  CHECK_THROWS_WITH(save_large(), mentions("cannot write"));
  CHECK(load_tensors(folder / "t").tensors.at(0).name == "old");
  CHECK(!std::filesystem::exists(folder / "t.partial"));
}

TEST_CASE("half precision is widened, subnormals and infinities included") {
  const TemporaryFolder folder;
  const auto widened = [&](const char* type, const std::vector<std::uint16_t>& bits) {
    const std::string header =
        fmt::format(R"({{"w":{{"dtype":"{}","shape":[{}],"data_offsets":[0,{}]}}}})", type,
                    bits.size(), 2 * bits.size());
    const std::string values(reinterpret_cast<const char*>(bits.data()), 2 * bits.size());
    return load_tensors(folder.write("half", safetensors_bytes(header, values)))
        .tensors.at(0)
        .tensor.to_vector();
  };
  CHECK(widened("F16", {0x3C00, 0xC100, 0x7BFF, 0x0001, 0xFC00}) ==
        std::vector<float>{1, -2.5F, 65504, 0x1p-24F, -INFINITY});
  CHECK(std::isnan(widened("F16", {0x7E00})[0]));
  CHECK(widened("BF16", {0x3F80, 0xC020}) == std::vector<float>{1, -2.5F});
}
