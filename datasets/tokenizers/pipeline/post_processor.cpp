#include "datasets/tokenizers/pipeline/post_processor.hpp"

#include <cstddef>
#include <nlohmann/json.hpp>

#include "autograd/error.hpp"

namespace heed::detail::pipeline {
namespace {

constexpr std::size_t max_template_tokens = 256;

// "single" lists special tokens by name, around one "Sequence", which stands for the text.
Surroundings read_template(const Section& step, int vocab_size) {
  step.allow({"single", "pair", "special_tokens"});
  Surroundings found;
  int texts = 0;
  for (const nlohmann::json& object : step.list("single")) {
    const Section item(object, step.place_of("single"));
    if (item.has("Sequence")) {
      ++texts;
      continue;
    }
    const Section token =
        step.section("special_tokens").section(item.section("SpecialToken").text("id"));
    std::vector<int>& side = texts == 0 ? found.leading : found.trailing;
    for (const nlohmann::json& id : token.list("ids")) {
      if (side.size() == max_template_tokens) step.refuse("single");
      side.push_back(read_id(id, token.place_of("ids")));
      if (side.back() >= vocab_size) {
        fail("{} has {}, which is outside the vocabulary of {}", token.place_of("ids"), side.back(),
             vocab_size);
      }
    }
  }
  if (texts != 1) step.refuse("single");
  return found;
}

}  // namespace

Surroundings read_post_processor(const Section& file, int vocab_size) {
  Surroundings all;
  for (const Section& step : file.steps("post_processor", "processors")) {
    const std::string type = step.text("type");
    if (type == "ByteLevel") {  // it changes only offsets
      step.allow({"add_prefix_space", "trim_offsets", "use_regex"});
      continue;
    }
    if (type != "TemplateProcessing") step.refuse("type");
    const Surroundings outer = read_template(step, vocab_size);
    all.leading.insert(all.leading.begin(), outer.leading.begin(), outer.leading.end());
    all.trailing.insert(all.trailing.end(), outer.trailing.begin(), outer.trailing.end());
  }
  return all;
}

}  // namespace heed::detail::pipeline
