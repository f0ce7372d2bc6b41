#pragma once

#include "models/cached_decoder.hpp"
#include "models/seq2seq.hpp"
#include "models/translation/config.hpp"
#include "nn/dropout.hpp"
#include "nn/embedding.hpp"
#include "nn/linear.hpp"
#include "nn/rms_norm.hpp"
#include "nn/zoo/relative_position_bias.hpp"

namespace heed::detail {

// Multi-head attention with no biases and no scale. Self-attention adds its stack's positions.
class T5Attention : public Attention {
 public:
  using Positions = std::shared_ptr<const RelativePositionBias>;
  // The first layer of a stack owns the positions that all share.
  T5Attention(const TranslatorConfig& config, Positions positions, bool owns_positions);

 protected:
  Memory project(Memory memory) const override;
  Attended attend(const Tensor& queries, const Memory& memory) const override;

 private:
  Tensor attend_in_tiles(const Tensor& queries, const TiledKeys& keys) const override;

  Linear q_, k_, v_, o_;
  Positions positions_;
  int heads_;
  float dropout_;
};

// wo(relu(wi x)), or gated: wo(gelu(wi_0 x) ⊙ wi_1 x).
class T5FeedForward : public Module {
 public:
  explicit T5FeedForward(const TranslatorConfig& config);
  Tensor operator()(const Tensor& x) const;

 private:
  Linear wi_;
  std::optional<Linear> gated_;
  Linear wo_;
  float dropout_;
};

// A part of a layer, with the norm that comes before it.
template <class Inner>
struct T5Block : Module {
  T5Block(const char* name, Inner part, const TranslatorConfig& config)
      : inner(child(name, std::move(part))),
        norm(child("layer_norm", RMSNorm(config.embedding_size, {config.t5.epsilon}))),
        drop(config.dropout) {}

  // x + dropout(part(norm(x))), where `part` calls the inner layer.
  template <class Part>
  Tensor operator()(const Tensor& x, const Part& part) const {
    return call([&] { return x + drop(part(norm(x))); });
  }

  Inner inner;
  RMSNorm norm;
  Dropout drop;
};

// The encoder, or the decoder, which also attends to the source.
struct T5Stack : Module {
  T5Stack(const TranslatorConfig& config, bool is_decoder);
  using Module::call;  // T5 runs the layers, and passes their result through this

  std::vector<T5Block<T5Attention>> self, cross;
  std::vector<T5Block<T5FeedForward>> feed_forward;
  RMSNorm norm;
};

// T5 (Raffel et al., 2020). Its parameters have the names of Hugging Face's.
class T5 : public Seq2Seq, public CachedDecoder {
 public:
  explicit T5(const TranslatorConfig& config);

  SpecialTokens special_tokens() const override { return t5_tokens; }
  DecoderState start(const Ids& source) const override;
  Tensor step(const Ids& previous, DecoderState& state) const override;
  Tensor logits(const Ids& source, const Ids& target) const override;

 protected:
  Loss forced_loss(const Ids& source, const Ids& target,
                   const CrossEntropyOptions& options) const override;

 private:
  Tensor decode(const Ids& tokens, DecoderState& state) const;
  Tensor features(const Ids& source, const Ids& target) const;
  Tensor drop(const Tensor& x) const;

  Embedding shared_;
  T5Stack encoder_, decoder_;
  Linear lm_head_;
  float dropout_, output_scale_;
};

}  // namespace heed::detail
