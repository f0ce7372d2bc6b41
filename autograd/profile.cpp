#include "autograd/profile.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace heed {
namespace {

double total_seconds(const Profile::Row& row) { return row.forward.seconds + row.backward.seconds; }

std::string cost_columns(const Profile::Cost& cost) {
  if (cost.calls == 0) return fmt::format("{:32}", "");
  const std::string rate =
      cost.flops > 0 ? fmt::format("{:.1f}", cost.flops / cost.seconds / 1e9) : "";
  return fmt::format("{:>12}{:>11.1f}{:>9}", cost.calls, cost.seconds * 1e3, rate);
}

}  // namespace

void detail::add_lap(Profile& profile, const char* name, Pass pass) {
  Profile::Row& row = profile.rows_[name];
  Profile::Cost& cost = pass == Pass::forward ? row.forward : row.backward;
  const auto now = Profile::Clock::now();
  ++cost.calls;
  cost.seconds += std::chrono::duration<double>(now - profile.last_lap_).count();
  cost.flops += static_cast<double>(profile.flops_.exchange(0));
  profile.last_lap_ = now;
}

std::vector<Profile::Row> Profile::rows() const {
  std::vector<Row> rows;
  rows.reserve(rows_.size());
  for (const auto& [name, row] : rows_) {
    rows.push_back({std::string(name), row.forward, row.backward});
  }
  std::stable_sort(rows.begin(), rows.end(),
                   [](const Row& a, const Row& b) { return total_seconds(a) > total_seconds(b); });
  return rows;
}

std::string Profile::table() const {
  const std::vector<Row> all = rows();
  double seconds = 0, flops = 0;
  for (const Row& row : all) {
    seconds += total_seconds(row);
    flops += row.forward.flops + row.backward.flops;
  }
  std::string text = fmt::format("{0:<22}{1:>7}{2:>12}{4:>11}{5:>9}{3:>12}{4:>11}{5:>9}\n",
                                 "operation", "share", "forward", "backward", "ms", "GFLOP/s");
  if (seconds == 0) return text;
  for (const Row& row : all) {
    text += fmt::format("{:<22}{:>6.1f}%{}{}", row.name, 100 * total_seconds(row) / seconds,
                        cost_columns(row.forward), cost_columns(row.backward));
    text.erase(text.find_last_not_of(' ') + 1) += '\n';
  }
  return text +
         fmt::format("{:.1f} ms in all, at {:.1f} GFLOP/s\n", seconds * 1e3, flops / seconds / 1e9);
}

}  // namespace heed
