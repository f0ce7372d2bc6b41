#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "datasets/tokenizers/tokenizer.hpp"

namespace heed {

struct ChatMessage {
  std::string role = {};  // "system", "user" or "assistant"
  std::string content = {};
};

struct FormattedChat {
  std::vector<int> tokens = {};
  // For each token, whether the assistant writes it: a reply and its end token, but not its header.
  std::vector<std::uint8_t> from_assistant = {};
};

// How a conversation is written out for a model. The known templates are all ChatML:
//
//   <|im_start|>user\nHello!<|im_end|>\n<|im_start|>assistant\n
class ChatTemplate {
 public:
  // One of names(): plain ChatML, or that of a family of models, with its default system prompt.
  static ChatTemplate named(const std::string& name);
  static std::vector<std::string> names();
  // From the Jinja source in a model's folder, which is not run. An unknown one is an error.
  static ChatTemplate recognize(const std::string& jinja);

  // The ids of apply_chat_template() in `transformers`, except that a special token's text inside a
  // message stays text. With `reply_follows`, they end with the header of the assistant's turn.
  FormattedChat format(const Tokenizer& tokenizer, const std::vector<ChatMessage>& messages,
                       bool reply_follows = true) const;
  int end_of_turn(const Tokenizer& tokenizer) const;

 private:
  ChatTemplate() = default;

  std::optional<std::string> default_system_;  // for a conversation that starts with none
  bool reasons_ = false;                       // replies start with <think>...</think>, as in Qwen3
};

namespace detail {
// GeneratorConfig::chat_template, which is a name or Jinja source, as a template and as source.
ChatTemplate chat_template_of(const std::string& name_or_jinja);
std::string jinja_of(const std::string& name_or_jinja);
}  // namespace detail

}  // namespace heed
