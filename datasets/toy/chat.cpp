#include "datasets/toy/chat.hpp"

#include <map>
#include <sstream>

#include "autograd/random.hpp"

namespace heed {
namespace {

constexpr const char* chat_topics_text =
#include "datasets/toy/chat_topics.txt.inc"
    ;

struct ChatTopic {
  std::string follows;  // the topic that must come just before, if any
  std::vector<std::string> replies, wordings;
};

std::map<std::string, ChatTopic> chat_topics() {
  std::map<std::string, ChatTopic> topics;
  std::istringstream lines(chat_topics_text);
  std::string name, after;
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("< ")) topics[name].replies.push_back(line.substr(2));
    if (line.starts_with("> ")) topics[name].wordings.push_back(line.substr(2));
    if (line.starts_with("= ")) {
      std::istringstream words(line.substr(2));
      words >> name;
      words >> after >> topics[name].follows;
    }
  }
  return topics;
}

}  // namespace

ToyChat toy_chat(std::uint64_t seed) {
  std::map<std::string, ChatTopic> topics = chat_topics();
  std::map<std::string, std::vector<std::string>> held_out;
  std::vector<std::string> openers;
  for (auto& [name, topic] : topics) {
    // Follow-ups share their wordings. The same shuffle for all holds out the same ones.
    Random(seed).shuffle(topic.wordings);
    const std::size_t kept = topic.wordings.size() - topic.wordings.size() / 5;
    held_out[name].assign(topic.wordings.begin() + kept, topic.wordings.end());
    topic.wordings.resize(kept);
    if (topic.follows.empty()) openers.push_back(name);
  }

  Random random(seed, 1);
  const auto any_of = [&](const std::vector<std::string>& items) -> const std::string& {
    return items[random.below(static_cast<int>(items.size()))];
  };
  const auto after_talk_of = [&](const std::string& name, const std::string& wording) {
    return Dialogue{any_of(topics[name].wordings), any_of(topics[name].replies), wording};
  };

  ToyChat chat;
  for (const auto& [name, topic] : topics) {
    const auto lead_in = [&, &follows = topic.follows]() {
      return follows.empty() ? any_of(openers) : follows;
    };
    for (const std::string& wording : topic.wordings) {
      for (int copy = 0; copy < (topic.follows.empty() ? 1 : 3); ++copy) {
        Dialogue& turns = chat.train.emplace_back(after_talk_of(lead_in(), wording));
        turns.push_back(any_of(topic.replies));
      }
      if (topic.follows.empty()) chat.train.push_back({wording, any_of(topic.replies)});
    }
    for (std::size_t i = 0; i < held_out[name].size(); ++i) {
      const std::string& wording = held_out[name][i];
      const bool opens = topic.follows.empty() && random.below(2) == 0;
      (i % 2 == 0 ? chat.test : chat.valid)
          .push_back(
              {opens ? Dialogue{wording} : after_talk_of(lead_in(), wording), topic.replies});
    }
  }
  random.shuffle(chat.train);
  return chat;
}

}  // namespace heed
