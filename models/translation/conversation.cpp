#include "models/translation/conversation.hpp"

namespace heed {

Translation Conversation::say(const std::string& line) {
  const int context = translator_.config().context;
  Dialogue turns;
  std::string source = normalize_text(line);
  if (context > 0 && !source.empty()) {
    turns = turns_;
    turns.push_back(source);
    // The oldest turns make way, if they must.
    for (int seen = context; seen > 0; --seen) {
      source = dialogue_prompt(turns, seen);
      if (translator_.encode_source(source, options_.prefix).size() <= max_line_tokens) break;
    }
  }

  TranslateOptions options = options_;
  ++options_.first_line;
  Translation reply = translator_.translate({source}, options).front();
  if (!turns.empty()) turns.push_back(reply.text);
  if (std::ssize(turns) > context) turns.erase(turns.begin(), turns.end() - context);
  turns_ = std::move(turns);
  return reply;
}

}  // namespace heed
