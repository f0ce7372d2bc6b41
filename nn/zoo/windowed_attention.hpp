#pragma once

#include "nn/additive_attention.hpp"

namespace heed {

// The jobs among which a state is divided.
enum class StateRoles {
  plain,              // the whole is the key, the value and the prediction
  key_value,          // one half is the key; the other is the value and the prediction
  key_value_predict,  // a third for each
};

// How many parts that makes: 1, 2 or 3.
int part_count(StateRoles roles);

// A language model's attention to its own last few states (Daniluk et al., 2017). With each state
// divided into a key k, a value v and a prediction p, and j running over the window before t:
//
//   α_t = softmax_j(w · tanh(W_y k_j + W_h k_t)),   h*_t = tanh(W_r Σ α_tj v_j + W_x p_t)
class WindowedAttention : public Module {
 public:
  // `size` is that of one part.
  WindowedAttention(int size, int window, StateRoles roles);

  // states [B, T, parts * size] -> context h* [B, T, size], weights [B, T, T].
  // Padding belongs at the end, where no real token sees it.
  Attended operator()(const Tensor& states) const;

  AdditiveAttention attention;
  Linear combine;  // W_r beside W_x

 private:
  int window_;
  StateRoles roles_;
};

}  // namespace heed
