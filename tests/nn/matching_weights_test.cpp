#include "nn/io/matching_weights.hpp"

#include "nn/embedding.hpp"
#include "nn/io/safetensors.hpp"
#include "nn/linear.hpp"
#include "tests/support/temporary_folder.hpp"
#include "tests/support/tensors.hpp"

using namespace heed;
using namespace heed::testing;

namespace {

using WeightNames = std::vector<std::string>;

struct BodyAndHead : Module {
  BodyAndHead(const std::string& head_name, int classes)
      : body(child("body", Linear(3, 3))), head(child(head_name, Linear(3, classes))) {}
  Linear body, head;
};

struct MaybeTied : Module {
  explicit MaybeTied(bool tied)
      : embed(child("embed", Embedding(4, 3))),
        output(child("output",
                     Linear(3, 4, {.bias = false, .weight = tied ? embed.weight : Tensor()}))) {}
  Embedding embed;
  Linear output;
};

Tensor all_weights(const Module& module) { return joined(module.parameters()).clone(); }

}  // namespace

TEST_CASE("copy_weights copies values in place, and shares nothing") {
  const BodyAndHead from("head", 2), to("head", 2);
  const Tensor x = randn({40, 3}), original = all_weights(from);
  to.body(x);  // a packed copy of the old weight must not be used again
  to.freeze();
  copy_weights(from, to);
  CHECK(agree(to.head(to.body(x)), from.head(from.body(x)), 0));
  CHECK(!to.body.weight.requires_grad());
  copy_weights(BodyAndHead("head", 2), from);
  copy_weights(to, to);
  CHECK(agree(all_weights(to), original, 0));
}

TEST_CASE("copy_weights refuses another model, and changes nothing") {
  const BodyAndHead to("head", 2);
  const Tensor before = all_weights(to);
  CHECK_THROWS_WITH(copy_weights(BodyAndHead("head", 5), to),
                    mentions("\"head.weight\" has shape [5, 3], but the model needs [2, 3]"));
  CHECK_THROWS_WITH(copy_weights(BodyAndHead("top", 2), to),
                    mentions("copy to has no tensor \"top.weight\""));
  CHECK(agree(all_weights(to), before, 0));
  CHECK_THROWS_WITH(copy_weights(Linear(3, 3, {.bias = false}), Linear(3, 3)),
                    mentions("copy from has no tensor \"bias\""));
}

TEST_CASE("tied weights are matched under any of their names") {
  const MaybeTied tied(true), untied(false);
  CHECK_THROWS_WITH(copy_weights(untied, tied), mentions("differ"));
  copy_weights(tied, untied);
  CHECK(agree(untied.output.weight, tied.embed.weight, 0));
  CHECK_NOTHROW(copy_weights(untied, tied));

  const TemporaryFolder folder;
  const Tensor values = randn({4, 3});
  save_tensors(folder / "w", {{"output.weight", values}});
  const WeightMatchReport report = load_matching_weights(tied, folder / "w");
  CHECK(report.loaded == WeightNames{"embed.weight"});
  CHECK(report.missing.empty());
  CHECK(agree(tied.embed.weight, values, 0));
}

TEST_CASE("part of a file is loaded, with a report of the rest") {
  const TemporaryFolder folder;
  const BodyAndHead saved("head", 5), other("top", 2), resized("head", 2);
  save_weights(saved, folder / "w");

  const Tensor top = all_weights(other.head);
  const WeightMatchReport report = load_matching_weights(other, folder / "w");
  CHECK(report.loaded == WeightNames{"body.weight", "body.bias"});
  CHECK(fmt::format("{}", report) ==
        "loaded: 2 of 4 parameters\nmissing: top.weight, top.bias\nunused: head.weight, head.bias");
  CHECK(agree(all_weights(other.body), all_weights(saved.body), 0));
  CHECK(agree(all_weights(other.head), top, 0));

  const Tensor before = all_weights(resized);
  CHECK_THROWS_WITH(load_matching_weights(resized, folder / "w"), mentions("has shape [5, 3]"));
  CHECK(agree(all_weights(resized), before, 0));
  const auto without_head = [](const std::string& name) {
    return name.starts_with("head.") ? "" : name;
  };
  CHECK(load_matching_weights(resized, folder / "w", {without_head}).missing ==
        WeightNames{"head.weight", "head.bias"});
  CHECK(agree(all_weights(resized.body), all_weights(saved.body), 0));

  CHECK_THROWS_WITH(load_matching_weights(resized.body, folder / "w"),
                    mentions("no tensor matches"));
  CHECK_THROWS_WITH(load_matching_weights(resized, folder / "absent"), mentions("absent"));
}

TEST_CASE("a file's integers are left unused, and never taken for a weight") {
  const TemporaryFolder folder;
  const std::string header = R"({"bias":{"dtype":"I32","shape":[1],"data_offsets":[0,4]},)"
                             R"("weight":{"dtype":"F32","shape":[1,1],"data_offsets":[4,8]}})";
  const auto path = folder.write(
      "w", static_cast<char>(header.size()) + std::string(7, '\0') + header + std::string(8, '\0'));
  CHECK(load_matching_weights(Linear(1, 1, {.bias = false}), path).unused == WeightNames{"bias"});
  CHECK_THROWS_WITH(load_matching_weights(Linear(1, 1), path), mentions("holds integers"));
}

TEST_CASE("renaming can swap two layers of one model") {
  const BodyAndHead model("head", 3);
  const Tensor body = all_weights(model.body), head = all_weights(model.head);
  const auto swapped = [](const std::string& name) {
    return (name[0] == 'b' ? "head" : "body") + name.substr(4);
  };
  CHECK(copy_matching_weights(model, model, {swapped}).loaded.size() == 4);
  CHECK(agree(all_weights(model.body), head, 0));
  CHECK(agree(all_weights(model.head), body, 0));
}
