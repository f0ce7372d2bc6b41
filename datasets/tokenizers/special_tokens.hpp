#pragma once

namespace heed {

// The first four ids of every vocabulary that heed trains. No text encodes to pad, start or end.
inline constexpr int pad_token = 0;
inline constexpr int unknown_token = 1;
inline constexpr int start_token = 2;
inline constexpr int end_token = 3;

// A pretrained model has ids of its own, which then stand for the three above. Padding is always 0.
struct SpecialTokens {
  int unknown = unknown_token;
  int start = start_token;
  int end = end_token;
  bool operator==(const SpecialTokens&) const = default;
};

inline constexpr SpecialTokens t5_tokens = {.unknown = 2, .start = pad_token, .end = 1};

}  // namespace heed
