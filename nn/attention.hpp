#pragma once

#include <vector>

#include "autograd/array.hpp"
#include "autograd/modes.hpp"
#include "nn/module.hpp"

namespace heed {

namespace detail {
struct ContextOnly;
struct Recording;
struct TiledKeys;
}  // namespace detail

// What is attended to: B sequences of T positions.
struct Memory {
  Tensor keys = {};    // [B, T, K], compared with the queries
  Tensor values = {};  // [B, T, V], averaged into the context
  Mask visible = {};   // any mask that prepare() takes; it makes it [B, 1, T] or [B, Q, T]
};

struct Attended {
  Tensor context;  // [B, Q, V]
  Tensor weights;  // [B, Q, T], or [B, heads, Q, T]
};

// Every attention works in two steps: prepare() once per source, then a call per query. To write
// your own, override attend(), and project() if some work depends only on the source:
//
//   struct Cosine : Attention {
//     Attended attend(const Tensor& queries, const Memory& memory) const override {
//       Tensor scores = matmul(unit(queries), unit(memory.keys), {.transpose_b = true});
//       Tensor weights = hook_point("weights", softmax(scores, memory.visible));
//       return {matmul(weights, memory.values), weights};
//     }
//   };
class Attention : public Module {
 public:
  Attention() { add_hook_point("weights"); }

  // keys [B, T, K], values [B, T, V]. `visible` is a padding mask [B, T], a causal_mask(Q, T), or
  // [B or 1, Q, T] to differ between queries in any other way.
  Memory prepare(const Tensor& keys, const Tensor& values, const Mask& visible = {}) const;
  // The values are their own keys.
  Memory prepare(const Tensor& values, const Mask& visible = {}) const;

  // queries [B, Q, H], or [B, H] for results without the Q dimension.
  // With n * B rows, each n neighbours share a sequence, as the hypotheses of a beam do.
  Attended operator()(const Tensor& queries, const Memory& memory) const;

 protected:
  virtual Memory project(Memory memory) const { return memory; }
  // queries [B, Q, H]; memory.visible is always [B, 1, T] or [B, Q, T].
  virtual Attended attend(const Tensor& queries, const Memory& memory) const = 0;

 private:
  friend struct detail::ContextOnly;

  Attended attend_in_any_form(const Tensor& queries, const Memory& memory) const;
  // attend() without the weights, for heed's own multi-head layers: see nn/context_only.hpp.
  virtual Tensor attend_in_tiles(const Tensor& queries, const detail::TiledKeys& keys) const;
};

// While it lives, keeps the weights of every Attention and tiled_attention() that this thread
// calls. That is how any model's attention is shown without the model passing it up.
class AttentionRecorder {
 public:
  struct Call {
    std::string layer;  // its name within the model, such as "decoder.layers.0.self_attn"
    Tensor weights;     // [B, heads, Q, T]
    Tensor keys;        // those of the memory that it read
  };

  explicit AttentionRecorder(const Module& model);

  std::vector<Call> calls;  // in order

 private:
  friend struct detail::Recording;

  const Module& model_;
  detail::Scoped<AttentionRecorder*> current_;
  detail::Observer observer_;
};

namespace detail {

// This thread's AttentionRecorder, if it has one.
struct Recording {
  static bool on();
  // Keeps weights [B, heads, Q, T] under the name of the layer whose call is under way.
  static void add(const Tensor& weights, const Tensor& keys);
};

// The hook point "heads" of the layer whose call is under way sees a context [B, Q, heads * d] as
// [B, Q, heads, d].
Tensor through_heads_hook(const Tensor& context, int heads);

// An error unless a and b are [B, time, size], of any lengths above 0, and each mask is [B, time]
// or undefined.
void check_sequences(const char* name, const Tensor& a, const Mask& in_a, const Tensor& b,
                     const Mask& in_b);
// [B, T] -> [B, 1, T]
inline Mask for_all_queries(const Mask& visible) {
  return visible.defined() ? unsqueeze(visible, 1) : visible;
}

}  // namespace detail

}  // namespace heed
