#pragma once

namespace heed {

// The first four ids of every vocabulary. No text encodes to pad, start or end.
inline constexpr int pad_token = 0;
inline constexpr int unknown_token = 1;
inline constexpr int start_token = 2;
inline constexpr int end_token = 3;

}  // namespace heed
