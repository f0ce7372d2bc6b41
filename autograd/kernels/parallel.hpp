#pragma once

#include <atomic>
#include <cstdint>

namespace heed::detail {

// A borrowed body(begin, end): cheaper to pass than a std::function.
class RangeFunction {
 public:
  template <class Body>
  explicit RangeFunction(const Body& body)
      : body_(&body), call_([](const void* f, int begin, int end) {
          (*static_cast<const Body*>(f))(begin, end);
        }) {}
  void operator()(int begin, int end) const { call_(body_, begin, end); }

 private:
  const void* body_;
  void (*call_)(const void*, int, int);
};

// Costs are in units of about one float added to another in memory, a tenth of a nanosecond or so.
// Below this much work, starting another thread takes longer than it saves.
inline constexpr std::int64_t cost_per_thread = 32768;

// If not null, matrix products add their work here. A parallel loop's threads use their caller's.
inline constinit thread_local std::atomic<std::int64_t>* flop_counter = nullptr;

// How many ranges parallel_for() would make: 1 inside another parallel_for().
int parallel_parts(int count, std::int64_t cost_per_item, int grain = 1);
void run_in_parts(int count, int parts, RangeFunction body);

// Calls body(begin, end) on ranges that cover 0 to count - 1, on as many threads as the cost pays
// for, with denormal numbers flushed to zero. The ranges depend only on the arguments and the
// thread count, so results repeat. An exception in the body reaches the caller.
// A long loop is cut into several ranges for each thread, so that a fast core can take over from a
// slow one, as long as each keeps the `grain` items that the body needs to run at full speed.
template <class Body>
void parallel_for(int count, std::int64_t cost_per_item, const Body& body, int grain = 1) {
  if (count <= 0) return;
  if (count * cost_per_item < 256) {
    body(0, count);  // too little even to change the floating-point mode for
  } else {
    run_in_parts(count, parallel_parts(count, cost_per_item, grain), RangeFunction(body));
  }
}

}  // namespace heed::detail
