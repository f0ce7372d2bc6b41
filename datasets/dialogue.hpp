#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "datasets/corpus.hpp"
#include "datasets/text/text_file.hpp"

namespace heed {

// Its turns, in order.
using Dialogue = std::vector<std::string>;

// One turn a line, with a blank line between dialogues; or JSON records that each hold a
// conversation, such as {"messages": [{"role": "user", "content": "Hi!"}, ...]}. System and tool
// messages are not turns. Finding no reply is an error.
std::vector<Dialogue> read_dialogues(const std::filesystem::path& path,
                                     const TextOptions& options = {});

inline constexpr int max_context_turns = 64;

// What a chatbot reads: the last `context` turns, newest first, with " | " between them. They are
// in lower case and without punctuation, so that it does not matter how people type.
//   {"Hi!", "Hello.", "What's new?"}, 2  ->  "whats new | hello"
std::string dialogue_prompt(const Dialogue& turns, int context);

enum class Replies {
  all,        // every turn but the first is a reply to learn
  alternate,  // only the second speaker's turns are
};

struct DialogueOptions {
  int context = 2;  // how many of the turns before a reply it may see
  Replies replies = Replies::all;
};

// Dialogue as translation: a pair of a prompt and its reply for each turn.
Corpus dialogue_corpus(const std::vector<Dialogue>& dialogues, const DialogueOptions& options = {});

namespace detail {

// dialogue_corpus() of the dialogues in some files, with notes on the messages that were left out.
// With Replies::alternate, the replies in a JSON conversation are the assistant's, whoever starts.
Corpus read_dialogue_corpus(const std::vector<std::filesystem::path>& files,
                            const CorpusOptions& reading, const DialogueOptions& options);

}  // namespace detail
}  // namespace heed
