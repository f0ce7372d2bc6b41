#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "autograd/array.hpp"
#include "datasets/tokenizer.hpp"

// From lines of text to batches of ids.

namespace heed::detail {

using TokenLines = std::vector<std::vector<int>>;

// The prefix and the line, or nothing if the line is blank.
std::vector<int> encode_with_prefix(const Tokenizer& tokenizer, const std::string& prefix,
                                    const std::string& line);

// The same for many, of at most max_line_tokens each. Errors call the first one `what` `number`.
TokenLines encode_lines(const Tokenizer& tokenizer, const std::string& prefix,
                        const std::vector<std::string>& lines, const char* what,
                        std::int64_t number);

// The indices of the lengths above zero, in batches of similar lengths. Long lines and wide
// searches get smaller batches, which bounds the memory.
std::vector<std::vector<int>> batches_by_length(const std::vector<int>& lengths, int most_lines,
                                                int hypotheses_per_line);

Ids padded_lines(const TokenLines& lines, const std::vector<int>& indices, int end);

}  // namespace heed::detail
