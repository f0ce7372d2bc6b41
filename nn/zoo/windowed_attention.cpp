#include "nn/zoo/windowed_attention.hpp"

#include "autograd/ops.hpp"

namespace heed {

int part_count(StateRoles roles) { return static_cast<int>(roles) + 1; }

WindowedAttention::WindowedAttention(int size, int window, StateRoles roles)
    : attention(child("attention", AdditiveAttention(size, size, size))),
      combine(child("combine", Linear(2 * size, size, {.bias = false}))),
      window_(detail::positive(window, "WindowedAttention", "window")),
      roles_(roles) {}

Attended WindowedAttention::operator()(const Tensor& states) const {
  return call([&]() -> Attended {
    const int width = part_count(roles_) * combine.weight.size(0);
    if (states.rank() != 3 || states.size(2) != width) {
      detail::fail("WindowedAttention: expected states [batch, time, {}], got {}", width,
                   states.shape());
    }
    const std::vector<Tensor> parts = chunk(states, part_count(roles_), 2);
    const Tensor &keys = parts.front(), &values = parts[parts.size() / 2],
                 &prediction = parts.back();

    const int time = states.size(1);
    const Tensor age = unsqueeze(arange(time), 1) - arange(time);  // [T, T]
    const Mask recent = (age > 0) & (age <= static_cast<float>(window_));
    const Attended found = attention(
        keys, attention.prepare(keys, values, expand(recent, {states.size(0), time, time})));
    return {tanh(combine(concat({found.context, prediction}, 2))), found.weights};
  });
}

}  // namespace heed
