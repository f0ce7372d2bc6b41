#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "models/causal/chat_template.hpp"
#include "models/causal/generator.hpp"

namespace heed {

struct ChatOptions {
  std::optional<std::string> system = {};  // in place of the template's default system prompt
  std::string chat_template = {};          // a name from ChatTemplate::names(), for the folder's
};

struct ChatReply : Generation {
  int dropped_turns = 0;  // the oldest messages that were forgotten to make room for this reply
};

// A conversation with a generator, which must outlive it. It keeps the model's cache, so that each
// turn reads only what is new.
class Chat {
 public:
  explicit Chat(const Generator& generator, const ChatOptions& options = {});
  explicit Chat(Generator&&, const ChatOptions& = {}) = delete;
  Chat(Chat&&) noexcept;
  ~Chat();

  // The reply to `text`. Unless the options or the generator's config say otherwise, it is sampled
  // with temperature 0.3 and top_p 0.9, and has at most 512 tokens. After an error, such as for a
  // text that is too long, or an interruption before any token, the conversation is as it was.
  ChatReply say(const std::string& text, const GeneratorOptions& options = {});
  // The ids that say() would give the model.
  std::vector<int> prompt_for(const std::string& text, const GeneratorOptions& options = {}) const;

  // What the model remembers, starting with the system prompt if one was given.
  const std::vector<ChatMessage>& messages() const { return messages_; }
  void clear();  // forgets all but the system prompt

 private:
  std::vector<int> fit(std::vector<ChatMessage>& messages, int reply_length) const;

  const Generator& generator_;
  ChatTemplate template_;
  int first_turn_;  // in messages_: 1 after a system prompt, and otherwise 0
  std::vector<ChatMessage> messages_;
  std::unique_ptr<detail::PromptCache> cache_;
};

namespace detail {
// A small model's facts suffer from bolder sampling, so a chat is more cautious than free text.
inline constexpr DecodingSettings chat_fallback = {
    .temperature = 0.3F, .top_p = 0.9F, .max_length = 512};
}  // namespace detail

}  // namespace heed
