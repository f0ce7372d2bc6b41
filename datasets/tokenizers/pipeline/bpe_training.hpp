#pragma once

#include <functional>
#include <string>
#include <vector>

namespace heed::detail::pipeline {

// Learns a byte-level BPE, and returns the text of its tokenizer.json. It calls `report` as each
// stage starts, and then about once a second.
std::string train_byte_level(const std::vector<std::string>& texts, int vocab_size,
                             const std::vector<std::string>& special,
                             const std::function<void(const char* stage)>& report);

}  // namespace heed::detail::pipeline
