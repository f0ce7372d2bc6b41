#pragma once

#include <cstdint>
#include <utility>

#include "autograd/kernels/precision.hpp"
#include "autograd/random.hpp"

// Scopes that change what operations do. Each lasts until it is destroyed and affects only its own
// thread, so a model holds no mode of its own and threads can share it.

namespace heed {

class Profile;

namespace detail {

class Block;

bool reference_by_default();  // HEED_REFERENCE=1

struct Modes {
  bool grad = true;
  bool check_nan = false;
  enum class Twins { by_default, reference, fused } twins = Twins::by_default;
  Random* training = nullptr;
  Profile* profile = nullptr;
  bool higher_order = false;  // operations keep their second rules: see gradients.hpp
  Block* block = nullptr;     // the part of the graph that recompute() is making
  int observers = 0;          // see Observer
  Precision precision = Precision::float32;
};
inline constinit thread_local Modes modes;

// Gives a variable a new value, and the old one back at the end of the scope.
template <class T>
class Scoped {
 public:
  Scoped(T& variable, T value) : variable_(variable), before_(std::exchange(variable, value)) {}
  ~Scoped() { variable_ = before_; }
  Scoped(const Scoped&) = delete;
  Scoped& operator=(const Scoped&) = delete;

 private:
  T& variable_;
  T before_;
};

// A member of every scope that looks inside a model, such as an AttentionRecorder. Such a scope
// acts only while observed() is true, which it is not when recompute() runs a function again.
class Observer {
 public:
  Observer() { ++modes.observers; }
  ~Observer() { --modes.observers; }
  Observer(const Observer&) = delete;
  Observer& operator=(const Observer&) = delete;
};
inline bool observed() { return modes.observers > 0; }

// Gives the time and the products since the previous lap to `name`, if a Profile is watching.
enum class Pass { forward, backward };
void add_lap(Profile& profile, const char* name, Pass pass);
inline void lap(const char* name, Pass pass = Pass::forward) {
  if (modes.profile != nullptr) add_lap(*modes.profile, name, pass);
}

}  // namespace detail

// Operations record nothing, which saves time and memory when no gradient is needed.
class NoGrad {
 public:
  [[nodiscard]] NoGrad() = default;

 private:
  detail::Scoped<bool> grad_{detail::modes.grad, false};
};

// Turns dropout on. The same seed drops the same units, so open it outside a loop, or give it the
// step.
class Training {
 public:
  [[nodiscard]] explicit Training(std::uint64_t seed) : random_(seed) {}

 private:
  Random random_;
  detail::Scoped<Random*> training_{detail::modes.training, &random_};
};

// No gradients and no dropout, even inside a Training scope.
class Inference {
 public:
  [[nodiscard]] Inference() = default;

 private:
  NoGrad no_grad_;
  detail::Scoped<Random*> training_{detail::modes.training, nullptr};
};

// Layers run their readable twins instead of fused operations, as they do everywhere when the
// environment has HEED_REFERENCE=1.
class UseReference {
  using Twins = detail::Modes::Twins;

 public:
  [[nodiscard]] explicit UseReference(bool on = true)
      : twins_(detail::modes.twins, on ? Twins::reference : Twins::fused) {}

 private:
  detail::Scoped<Twins> twins_;
};

// The first operation to make a NaN, forward or backward, throws an Error that names it.
class CheckNan {
 public:
  [[nodiscard]] CheckNan() = default;

 private:
  detail::Scoped<bool> check_{detail::modes.check_nan, true};
};

inline bool grad_enabled() { return detail::modes.grad; }

// The Training scope's generator, or null outside one.
inline Random* training_random() { return detail::modes.training; }

inline bool using_reference() {
  using Twins = detail::Modes::Twins;
  const Twins twins = detail::modes.twins;
  return twins == Twins::by_default ? detail::reference_by_default() : twins == Twins::reference;
}

}  // namespace heed
