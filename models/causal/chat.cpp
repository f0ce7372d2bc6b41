#include "models/causal/chat.hpp"

#include <algorithm>
#include <utility>

#include "models/decoding/causal_frontier.hpp"

namespace heed {
namespace {

ChatTemplate template_for_chat(const Generator& generator, const ChatOptions& options) {
  if (!options.chat_template.empty()) return ChatTemplate::named(options.chat_template);
  if (generator.config().chat_template.empty()) {
    detail::fail("the model has no chat template, so it was probably not trained to chat");
  }
  return detail::chat_template_of(generator.config().chat_template);
}

GeneratorOptions settled_for_chat(const Generator& generator, const GeneratorOptions& options) {
  return detail::settled(options, generator.config().defaults, detail::chat_fallback);
}

}  // namespace

Chat::Chat(const Generator& generator, const ChatOptions& options)
    : generator_(generator),
      template_(template_for_chat(generator, options)),
      first_turn_(options.system ? 1 : 0),
      cache_(std::make_unique<detail::PromptCache>()) {
  if (options.system) {
    detail::check_text_can_fit(generator, *options.system, "the system prompt");
    messages_.push_back({"system", *options.system});
  }
  const std::size_t length = template_.format(generator.tokenizer(), messages_).tokens.size();
  if (std::cmp_greater(length, generator.model().context())) {
    detail::fail("the system prompt takes {} tokens, and the model's context is {}", length,
                 generator.model().context());
  }
}

Chat::Chat(Chat&&) noexcept = default;
Chat::~Chat() = default;

// The cache stays, since the next conversation starts with the same system prompt.
void Chat::clear() { messages_.resize(first_turn_); }

// Drops the oldest exchanges until the reply has room, and returns the prompt. Dropping moves every
// later token, so all must be read again. It frees a quarter more, to make that rare.
std::vector<int> Chat::fit(std::vector<ChatMessage>& messages, int reply_length) const {
  detail::check_text_can_fit(generator_, messages.back().content, "the message");
  const int context = generator_.model().context();
  const int most = context - std::min(reply_length, context / 4);
  std::vector<int> prompt = template_.format(generator_.tokenizer(), messages).tokens;
  const int goal = std::ssize(prompt) > most ? most - most / 4 : most;
  while (std::ssize(prompt) > goal && std::ssize(messages) > first_turn_ + 1) {
    messages.erase(messages.begin() + first_turn_, messages.begin() + first_turn_ + 2);
    prompt = template_.format(generator_.tokenizer(), messages).tokens;
  }
  if (std::ssize(prompt) > context) {
    detail::fail("the message and the system prompt take {} tokens, and the model's context is {}",
                 prompt.size(), context);
  }
  return prompt;
}

std::vector<int> Chat::prompt_for(const std::string& text, const GeneratorOptions& options) const {
  std::vector<ChatMessage> messages = messages_;
  messages.push_back({"user", text});
  return fit(messages, settled_for_chat(generator_, options).max_length.value_or(0));
}

ChatReply Chat::say(const std::string& text, const GeneratorOptions& options) {
  GeneratorOptions settled = settled_for_chat(generator_, options);
  settled.stop_tokens.push_back(template_.end_of_turn(generator_.tokenizer()));
  std::vector<ChatMessage> messages = messages_;
  messages.push_back({"user", text});
  const std::vector<int> prompt = fit(messages, settled.max_length.value_or(0));

  ChatReply reply = {detail::generate_with_cache(generator_, prompt, settled, *cache_)};
  if (reply.ending == Generation::Ending::interrupted && reply.tokens.empty()) return reply;
  reply.dropped_turns = static_cast<int>(messages_.size() + 1 - messages.size());
  messages.push_back({"assistant", reply.text});
  messages_ = std::move(messages);
  return reply;
}

}  // namespace heed
