#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "autograd/kernels/parallel.hpp"
#include "autograd/modes.hpp"

namespace heed {

// While it lives, measures the operations that its thread calls, a user's own included:
//
//   const Profile profile;
//   loss(batch).backward();
//   fmt::print("{}", profile.table());
//
// An operation's forward time runs from the end of the one before, so it includes your own code
// between the two. Its backward time includes the operations that its backward function calls.
class Profile {
 public:
  struct Cost {
    std::int64_t calls = 0;
    double seconds = 0;
    double flops = 0;  // in matrix products, two for each multiply-add
  };
  struct Row {
    std::string name;
    Cost forward, backward;
  };

  std::vector<Row> rows() const;  // the slowest first
  std::string table() const;

 private:
  friend void detail::add_lap(Profile& profile, const char* name, detail::Pass pass);
  using Clock = std::chrono::steady_clock;

  // Mutable, because operations add to a profile that its owner only reads.
  mutable std::map<std::string_view, Row> rows_;
  mutable Clock::time_point last_lap_ = Clock::now();
  mutable std::atomic<std::int64_t> flops_ = 0;
  detail::Scoped<Profile*> current_{detail::modes.profile, this};
  detail::Scoped<std::atomic<std::int64_t>*> counter_{detail::flop_counter, &flops_};
};

}  // namespace heed
