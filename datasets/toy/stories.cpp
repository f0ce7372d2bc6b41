#include "datasets/toy/stories.hpp"

#include "autograd/error.hpp"
#include "autograd/random.hpp"

namespace heed {
namespace {

Story toy_story(int facts, Random& random) {
  constexpr int cast = 4;
  std::vector<std::string> animals = {"fox", "owl", "hare", "mole", "goat", "duck"};
  std::vector<std::string> places = {"barn", "pond", "wood", "field",
                                     "hill", "mill", "cave", "yard"};
  std::vector<std::string> things = {"key", "bell", "map", "rope", "lamp", "drum"};
  const std::vector<std::string> verbs = {"went", "ran", "hurried"};
  for (auto* words : {&animals, &places, &things}) random.shuffle(*words);

  // Every animal moves, and one of them twice, so that the order of the sentences matters.
  struct Event {
    int animal;
    bool moves;
  };
  std::vector<Event> events = {{random.below(cast), true}};
  for (int animal = 0; animal < cast; ++animal) {
    events.push_back({animal, true});
    if (facts == 2) events.push_back({animal, false});
  }
  random.shuffle(events);

  Story story{.question = fmt::format("Where is the {}?", facts == 1 ? animals[0] : things[0]),
              .support = std::vector<int>(facts)};
  for (const auto& [animal, moves] : events) {
    if (animal == 0) {
      story.support[moves ? facts - 1 : 0] = static_cast<int>(story.sentences.size());
    }
    if (!moves) {
      story.sentences.push_back(fmt::format("The {} has the {}.", animals[animal], things[animal]));
      continue;
    }
    if (animal == 0) story.answer = places.back();
    story.sentences.push_back(fmt::format("The {} {} to the {}.", animals[animal],
                                          verbs[random.below(3)], places.back()));
    places.pop_back();
  }
  return story;
}

}  // namespace

std::vector<Story> toy_stories(const ToyStoryOptions& options) {
  if (options.count < 0 || options.count > 1'000'000 || options.facts < 1 || options.facts > 2) {
    detail::fail("toy_stories: count must be 0 to a million and facts 1 or 2, got {} and {}",
                 options.count, options.facts);
  }
  Random random(options.seed);
  std::vector<Story> stories(options.count);
  for (Story& story : stories) story = toy_story(options.facts, random);
  return stories;
}

}  // namespace heed
