// Whole models' second derivatives against finite differences, and their losses under recompute().

#include "tests/support/second_derivatives.hpp"

#include "autograd/recompute.hpp"
#include "models/pretrained/gpt2.hpp"
#include "models/pretrained/llama.hpp"
#include "models/translation/config.hpp"

using namespace heed;
using namespace heed::testing;

namespace {

void check_twice_and_recomputed(const Module& model, const std::function<Loss()>& loss) {
  const auto with_dropout = [&] {
    const Training training(1);
    return loss().mean();
  };
  const std::vector<Tensor> weights = model.parameters();
  CHECK(check_second_derivatives(with_dropout, weights));
  CHECK(agree(result_and_gradients([&] { return recompute(with_dropout); }, weights),
              result_and_gradients(with_dropout, weights)));
}

}  // namespace

TEST_CASE("every translator can be differentiated twice, and recomputed") {
  using enum Architecture;
  const Ids source({{4, 5, 6}, {7, 4, 0}}), target({{5, 6, 7}, {4, 0, 0}});
  for (Architecture architecture : {rnn, rnn_attention, pre_attention, transformer}) {
    CAPTURE(architecture);
    manual_seed(1);
    const auto model = make_seq2seq({.architecture = architecture,
                                     .vocab_size = 8,
                                     .embedding_size = 6,
                                     .dropout = 0.1F,
                                     .hidden_size = 4,
                                     .heads = 2,
                                     .feed_forward_size = 5});
    check_twice_and_recomputed(*model, [&] { return model->loss(source, target); });
  }
}

TEST_CASE("causal models can be differentiated twice, and recomputed") {
  manual_seed(2);
  const Ids tokens({{1, 2, 3, 4}, {0, 4, 4, 1}});
  const Mask real({{1, 1, 1, 1}, {0, 1, 1, 1}});
  const Llama llama({.vocab_size = 5, .size = 8, .layers = 1, .heads = 2, .dropout = 0.1F});
  const Gpt2 gpt2({.vocab_size = 5, .size = 8, .layers = 1, .heads = 2, .attention_dropout = 0.1F});
  for (const CausalModel* model : std::vector<const CausalModel*>{&llama, &gpt2}) {
    // The initial weights are so small that a finite difference would be a large change.
    for (const Tensor& weight : model->parameters()) weight.copy_from(randn(weight.shape()) / 2);
    check_twice_and_recomputed(*model, [&] { return model->loss(tokens, {}, real); });
  }
}
