// Layers, training and loading in bfloat16 and int8. tests/autograd has the products themselves.

#include "heed/precision.hpp"

#include "autograd/packed_weight.hpp"
#include "heed.hpp"
#include "heed/language.hpp"
#include "tests/support/temporary_folder.hpp"
#include "tests/support/tensors.hpp"

using namespace heed;
using namespace heed::testing;

namespace {

// A loss and its gradients.
std::vector<Tensor> loss_at(Precision precision, const Module& model,
                            const std::function<Loss()>& loss) {
  const UsePrecision scope(precision);
  for (const Tensor& weight : model.parameters()) weight.zero_grad();
  const Loss result = loss();
  result.backward();
  std::vector<Tensor> all{result.mean().detach()};
  for (const Tensor& weight : model.parameters()) all.push_back(weight.grad());
  return all;
}

struct RoundedTagger : Module {
  LSTM lstm = child("lstm", LSTM(12, 20));
  Linear output = child("output", Linear(20, 7));
  Tensor x = randn({3, 5, 12});
  Ids tags = Ids::full({3, 5}, 4);

  Loss loss() const { return cross_entropy(output, lstm(x).outputs, tags); }
};

}  // namespace

TEST_CASE("the fused recurrence and loss round as their twins do") {
  const RoundedTagger tagger;
  const auto in = [&](Precision precision) {
    return loss_at(precision, tagger, [&] { return tagger.loss(); });
  };
  const std::vector<Tensor> fused = in(Precision::bfloat16), exact = in(Precision::float32);
  CHECK(agree(fused, exact, 0.02F));
  CHECK_FALSE(agree(fused, exact));
  const UseReference twins;
  // Where gradients are rounded too, the two round them before and after dividing by the count.
  CHECK(agree(fused, in(Precision::bfloat16), has_bfloat16_arithmetic() ? 0.01F : 1e-5F));
  CHECK(agree(fused[0], in(Precision::bfloat16)[0], 1e-4F));
}

TEST_CASE("in bfloat16, steps too small for it still add up in the float32 weights") {
  const UsePrecision scope(Precision::bfloat16);
  const Linear layer(1, 1, {.bias = false, .weight = ones({1, 1})});
  Adam adam(layer.parameters(), {.rate = 1e-4F});
  for (int step = 0; step < 200; ++step) {
    adam.zero_grad();
    sum(layer(ones({1, 1}))).backward();
    adam.step();
  }
  CHECK(layer.weight.item() == Approx(0.98).margin(1e-4));
}

TEST_CASE("a run in bfloat16 resumes to the same bits, and only in bfloat16") {
  const TemporaryFolder whole, halves;
  const auto run = [](Precision precision, const std::filesystem::path& folder, int stop_at) {
    const UsePrecision scope(precision);
    manual_seed(1);
    const RoundedTagger tagger;
    Adam adam(tagger.parameters());
    int steps = 0;
    const TrainingTask task = {4, [&](int) {
                                 if (++steps == stop_at) throw Error("stopped");
                                 return tagger.loss();
                               }};
    train(tagger, adam, task, {.epochs = 3, .folder = folder, .resume = true});
    return tagger.output.weight.to_vector();
  };
  const std::vector<float> expected = run(Precision::bfloat16, whole / "run", 0);
  CHECK_THROWS_WITH(run(Precision::bfloat16, halves / "run", 7), mentions("stopped"));
  CHECK_THROWS_WITH(run(Precision::float32, halves / "run", 0),
                    mentions("precision (was bfloat16"));
  CHECK(run(Precision::bfloat16, halves / "run", 0) == expected);
}

TEST_CASE("a pretrained model is kept rounded only if it is loaded with gradients off") {
  const TemporaryFolder llama, gpt2;
  Llama({.vocab_size = 300, .size = 64, .layers = 1}).save(llama / "model");
  Gpt2({.vocab_size = 300, .size = 64, .layers = 1, .heads = 2, .context = 64})
      .save(gpt2 / "model");
  const Ids tokens({{5, 299, 0, 7}});
  for (const TemporaryFolder* folder : {&llama, &gpt2}) {
    const Tensor exact = load_causal_model(*folder / "model")->logits(tokens);
    for (const Precision precision : {Precision::bfloat16, Precision::int8}) {
      const UsePrecision scope(precision);
      CHECK(detail::stored_form(load_causal_model(*folder / "model")->output().weight) == nullptr);

      const Inference inference;
      const auto model = load_causal_model(*folder / "model");
      const auto table = detail::stored_form(model->output().weight);
      REQUIRE(table != nullptr);
      CHECK(table->precision == (folder == &gpt2 ? Precision::bfloat16 : precision));
      CHECK(agree(model->logits(tokens), exact, 0.03F));
      CHECK_FALSE(agree(model->logits(tokens), exact));
    }
  }
}
