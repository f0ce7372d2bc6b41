#pragma once

#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "autograd/modes.hpp"
#include "autograd/tensor.hpp"

// What Module::call() is made of. The hooks themselves are in nn/hooks.hpp.

namespace heed::detail {

struct ModuleRecord;
struct HookScope;

// This thread's innermost Hooks scope, and the innermost module whose call is under way.
inline constinit thread_local HookScope* open_hooks = nullptr;
inline constinit thread_local const ModuleRecord* running_module = nullptr;

// Whether a hook waits for the module's hook point, or for its output if `point` is empty. A fused
// path that never forms that tensor asks this, and gives way to its twin.
bool is_hooked(const ModuleRecord* module, std::string_view point = {});
// `x`, or what the hooks on that point or output replace it with.
Tensor run_hooks(const ModuleRecord* module, std::string_view point, const Tensor& x);
// The same for the output, at the end of a call. It is an error if the call left out a hooked
// point.
Tensor finish_hooked_call(const ModuleRecord* module, const Tensor& output);

// Throws the error that is being handled again, with the module's dotted name in front unless a
// layer within it has put its own there.
[[noreturn]] void rethrow_from_layer(const ModuleRecord* module, const Error& error);
// The same for a new error, in a fused path that uses a layer's weights without calling it.
[[noreturn]] void fail_in_layer(const ModuleRecord& module, const std::string& message);

// The tensor of a result that hooks see: the result itself, or the first field of an Attended, a
// RecurrentOutput or a RecurrentState. Any other result has none.
template <class Result>
auto hooked_output(Result& result) {
  if constexpr (std::is_same_v<Result, Tensor>) {
    return &result;
  } else if constexpr (requires { result.context; }) {
    return &result.context;
  } else if constexpr (requires { result.outputs; }) {
    return &result.outputs;
  } else if constexpr (requires { result.hidden; }) {
    return &result.hidden;
  }
}

template <class Result>
concept HasHookedOutput =
    std::is_same_v<decltype(detail::hooked_output(std::declval<Result&>())), Tensor*>;

}  // namespace heed::detail
