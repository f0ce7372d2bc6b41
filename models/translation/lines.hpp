#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "autograd/array.hpp"
#include "datasets/tokenizers/tokenizer.hpp"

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

// The indices of the lengths above zero, in batches of similar lengths. Long lines, long outputs
// and wide searches get smaller batches, which bounds the memory. `output_length` is a guess from a
// line's length; without one, an output is as long as its line.
std::vector<std::vector<int>> batches_by_length(const std::vector<int>& lengths, int most_lines,
                                                int hypotheses_per_line,
                                                const std::function<int(int)>& output_length = {});

Ids padded_lines(const TokenLines& lines, const std::vector<int>& indices, int end);

}  // namespace heed::detail
