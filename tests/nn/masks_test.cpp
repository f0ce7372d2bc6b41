// A causal mask [Q, T] and a padding mask [B, T] are never taken for each other.

#include "nn/additive_attention.hpp"
#include "nn/dot_attention.hpp"
#include "nn/pooling.hpp"
#include "nn/recurrent.hpp"
#include "nn/transformer_layers.hpp"
#include "nn/zoo/attention_flow.hpp"
#include "nn/zoo/attention_over_attention.hpp"
#include "nn/zoo/attentive_encoder.hpp"
#include "nn/zoo/coattention.hpp"
#include "nn/zoo/hard_attention.hpp"
#include "nn/zoo/word_by_word_attention.hpp"
#include "tests/support/tensors.hpp"

using namespace heed;
using namespace heed::testing;

namespace {

// The results of each way to give a mask to an attention, for x [B, T, 4].
std::vector<Tensor> attended_with(const Tensor& x, const Mask& mask) {
  manual_seed(2);
  const TransformerEncoderLayer layer(4, 2, 6);
  const AdditiveAttention additive(4, 4, 3);
  return {layer(x, mask), additive(x, additive.prepare(x, mask)).context,
          ScaledDotAttention()(x, {x, x, mask}).context, dot_attention(x, {x, x, mask}).context};
}

}  // namespace

TEST_CASE("a causal mask is causal at any batch size") {
  const int batch = GENERATE(1, 2, 3, 4);
  manual_seed(1);
  const Tensor x = randn({batch, 3, 4});
  const Mask causal = causal_mask(3, 3);
  const std::vector<Tensor> results = attended_with(x, causal);
  CHECK(agree(results, attended_with(x, expand(causal, {batch, 3, 3})), 0));
  CHECK(agree(results, attended_with(x, unsqueeze(causal, 0)), 0));

  // The first two positions give the same without the third.
  const std::vector<Tensor> shorter = attended_with(narrow(x, 1, 0, 2), causal_mask(2, 2));
  for (std::size_t i = 0; i < results.size(); ++i) {
    CHECK(agree(narrow(results[i], 1, 0, 2), shorter[i]));
  }
}

TEST_CASE("a causal mask for queries after a cache is causal when they are as many as the batch") {
  manual_seed(1);
  const Tensor queries = randn({2, 2, 4}), keys = randn({2, 5, 4});
  const DotAttention attention;
  const Tensor weights = attention(queries, attention.prepare(keys, causal_mask(2, 5))).weights;
  CHECK(agree(to_tensor(weights > 0), to_tensor(expand(causal_mask(2, 5), {2, 2, 5})), 0));
}

TEST_CASE("a mask made from a causal mask is read by query too") {
  const int batch = GENERATE(2, 3);
  manual_seed(1);
  const Tensor x = randn({batch, 3, 4}), age = unsqueeze(arange(3), 1) - arange(3);
  const Mask causal = causal_mask(3, 3);
  Mask edited = causal;
  edited[3] = 0;
  for (const Mask& mask :
       {!causal, causal & (age < 2), (age < 2) & causal, causal | (arange(3) < 2), causal & Mask(),
        causal & length_mask({2}, 3), narrow(narrow(causal_mask(9, 9), 0, 0, 3), 1, 0, 3),
        reshape(causal, {3, -1}), expand(causal, {3, 3}), index_select(causal, 1, Ids({2, 0, 1})),
        edited}) {
    CAPTURE(to_string(mask));
    CHECK(agree(attended_with(x, mask), attended_with(x, expand(mask, {batch, 3, 3})), 0));
  }
}

TEST_CASE("a padding mask that happens to be square stays a padding mask") {
  manual_seed(1);
  const Tensor x = randn({3, 3, 4});
  // Each has the very values of causal_mask(3, 3).
  const Mask lengths = length_mask({1, 2, 3}, 3);
  const Mask real = Ids({{5, 0, 0}, {5, 6, 0}, {5, 6, 7}}) != 0;
  for (const Mask& mask :
       {lengths, real, !!real, lengths & real, Mask({3, 3}, lengths.values()),
        real & causal_mask(1, 3), index_select(causal_mask(3, 3), 0, Ids({0, 1, 2}))}) {
    CHECK(agree(attended_with(x, mask), attended_with(x, unsqueeze(lengths, 1)), 0));
  }
}

TEST_CASE("a causal mask joined row by row with a square padding mask is refused") {
  manual_seed(1);
  const Tensor x = randn({3, 3, 4});
  const Mask padding =
      GENERATE(length_mask({3, 2, 1}, 3), Ids({{5, 6, 7}, {5, 6, 0}, {5, 0, 0}}) != 0);
  CHECK_THROWS_WITH(attended_with(x, causal_mask(3, 3) & padding),
                    mentions("causal & unsqueeze(padding, 1)"));
  const Tensor weights =
      dot_attention(x, {x, x, causal_mask(3, 3) & unsqueeze(padding, 1)}).weights;
  CHECK(agree(to_tensor(select(select(weights, 0, 1), 0, 0) > 0),
              Tensor({{1, 0, 0}, {1, 1, 0}, {1, 1, 0}}), 0));
}

TEST_CASE("layers that take only a padding mask refuse a causal one") {
  manual_seed(1);
  const Tensor x = randn({3, 3, 4});
  const Mask causal = causal_mask(3, 3);
  const auto refused = mentions("comes from causal_mask()");
  CHECK_THROWS_WITH(BiLSTM(4, 2)(x, causal), refused);
  CHECK_THROWS_WITH(max_pool(x, causal), refused);
  CHECK_THROWS_WITH(mean_pool(x, causal), refused);
  CHECK_THROWS_WITH(AttentionPooling(4).pool(x, causal), refused);
  CHECK_THROWS_WITH(AttentiveEncoder(4, 2)(x, causal), refused);
  CHECK_THROWS_WITH(hard_attention(zeros({3, 3}), x, causal), refused);
  CHECK_THROWS_WITH(coattention(x, causal, x, {}), refused);
  CHECK_THROWS_WITH(AttentionFlow(4)(x, {}, x, causal), refused);
  CHECK_THROWS_WITH(attention_over_attention(x, causal, x, {}), refused);
  CHECK_THROWS_WITH(WordByWordAttention(4)(x, causal, x, {}), refused);

  // Over copies of one sequence it means the same either way: each row pools a prefix.
  const Tensor copies = expand(Tensor({{2}, {4}, {9}}), {3, 3, 1});
  CHECK(agree(mean_pool(copies, causal), Tensor({{2}, {3}, {5}})));
  CHECK(AttentionPooling(1).pool(copies, causal).context.at({0, 0}) == 2);
}

TEST_CASE("dot attention with no mask hides nothing") {
  const UseReference twins(GENERATE(false, true));
  manual_seed(1);
  const Tensor q = randn({2, 3, 4}), k = randn({2, 5, 4}), v = randn({2, 5, 6});
  CHECK(agree(dot_attention(q, {k, v}).context, matmul(softmax(matmul(q, transpose(k))), v)));
  CHECK_THROWS_WITH(dot_attention(q, {k, v, Mask::full({3, 5}, 1)}), mentions("[3, 5]"));
  CHECK_THROWS_WITH(dot_attention(q, {k, v, causal_mask(2, 5)}), mentions("does not fit"));
}
