#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "datasets/dialogue.hpp"

namespace heed {

// Something to say to a chatbot, and the replies that would fit.
struct ChatQuestion {
  Dialogue turns = {};  // the last is a wording that training never has; any others lead up to it
  std::vector<std::string> fitting = {};
};

struct ToyChat {
  std::vector<Dialogue> train = {};  // a person speaks first, and the chatbot replies
  std::vector<ChatQuestion> valid = {};
  std::vector<ChatQuestion> test = {};
};

// Everyday small talk, all of it model-written. Each topic has a few replies and many wordings, of
// which a random fifth is held out. The others are strung into dialogues that change the subject
// and ask follow-up questions. The seed decides the split and the dialogues.
ToyChat toy_chat(std::uint64_t seed = 1);

}  // namespace heed
