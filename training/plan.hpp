#pragma once

#include <map>
#include <string>
#include <string_view>

namespace heed::detail {

// How a run's length changed: once KEY steps had been taken, VALUE steps were planned in all.
using Plan = std::map<int, int>;

// As in the log and on the command line: "0:4000,812:5200".
std::string plan_text(const Plan& plan);
Plan parse_plan(std::string_view text);

// An error unless the plan starts at step 0, and each change comes before the end that it replaces
// and leaves a step to take.
void check_plan(const Plan& plan);

}  // namespace heed::detail
