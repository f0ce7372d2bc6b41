#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "cli/decoding_flags.hpp"
#include "models/causal/chat.hpp"
#include "viz/attention_map.hpp"

namespace heed::cli {

// The model's side of `heed chat`: a translator or a causal language model.
class ChatPartner {
 public:
  using Write = std::function<void(std::string_view)>;

  virtual ~ChatPartner() = default;

  // Refuses a line that cannot be answered, before any work.
  virtual void check(const std::string& line, int number) = 0;
  // Gives the reply to `write`, in one piece or many. Returns what to tell the user about it.
  virtual std::vector<std::string> reply(const std::string& line, int number,
                                         const Write& write) = 0;
  virtual void start_afresh() = 0;
  // What the last reply looked at, which may be nothing. It is an error if that is too large.
  virtual AttentionMap attention() const = 0;
};

// Each loads the model. The flags must outlive the partner.
std::unique_ptr<ChatPartner> translator_partner(DecodingFlags& flags, bool is_typed);
std::unique_ptr<ChatPartner> generator_partner(DecodingFlags& flags, const ChatOptions& options);

}  // namespace heed::cli
