#include "models/translation/lines.hpp"

#include <algorithm>

#include "datasets/batching.hpp"
#include "datasets/text/text_file.hpp"
#include "models/translation/translate.hpp"

namespace heed::detail {

std::vector<int> encode_with_prefix(const Tokenizer& tokenizer, const std::string& prefix,
                                    const std::string& line) {
  if (prefix.empty()) return tokenizer.encode(line);
  return normalize_text(line).empty() ? std::vector<int>() : tokenizer.encode(prefix + ' ' + line);
}

TokenLines encode_lines(const Tokenizer& tokenizer, const std::string& prefix,
                        const std::vector<std::string>& lines, const char* what,
                        std::int64_t number) {
  TokenLines encoded;
  for (const std::string& line : lines) {
    try {
      encoded.push_back(encode_with_prefix(tokenizer, prefix, line));
    } catch (const Error& error) {
      fail("{} {}: {}", what, number, error.what());
    }
    if (encoded.back().size() > max_line_tokens) {
      fail("{} {} has {} tokens, and the limit is {}: split it into sentences", what, number,
           encoded.back().size(), max_line_tokens);
    }
    ++number;
  }
  return encoded;
}

std::vector<std::vector<int>> batches_by_length(const std::vector<int>& lengths, int most_lines,
                                                int hypotheses_per_line,
                                                const std::function<int(int)>& output_length) {
  constexpr int most_tokens = 4096, most_hypothesis_tokens = 32768;
  std::vector<int> order;
  for (int i = 0; i < static_cast<int>(lengths.size()); ++i) {
    if (lengths[i] > 0) order.push_back(i);
  }
  std::stable_sort(order.begin(), order.end(),
                   [&](int a, int b) { return lengths[a] > lengths[b]; });

  std::vector<std::vector<int>> batches;
  for (auto first = order.begin(); first != order.end();) {
    const int longest = lengths[*first];
    const int written = output_length ? std::max(longest, output_length(longest)) : longest;
    const int fitting =
        std::min({most_lines, most_tokens / longest, max_hypotheses / hypotheses_per_line,
                  most_hypothesis_tokens / written / hypotheses_per_line});
    const auto last = first + std::clamp<std::ptrdiff_t>(fitting, 1, order.end() - first);
    batches.emplace_back(first, last);
    first = last;
  }
  return batches;
}

Ids padded_lines(const TokenLines& lines, const std::vector<int>& indices, int end) {
  TokenLines chosen;
  chosen.reserve(indices.size());
  for (int i : indices) chosen.push_back(lines[i]);
  return pad_with_end(chosen, end);
}

}  // namespace heed::detail
