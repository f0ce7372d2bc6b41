// Prints a saved translator's logits for one sentence pair, a line for each target position.
// tests/fixtures/check_transformer.py compares them with PyTorch's.

#include <exception>
#include <iterator>
#include <sstream>

#include "autograd/modes.hpp"
#include "models/translation/translator.hpp"

using namespace heed;

namespace {

// "4 7 3" -> [1, 3]
Ids read_ids(const std::string& text) {
  std::istringstream words(text);
  const std::vector<int> ids(std::istream_iterator<int>{words}, {});
  if (ids.empty() || !words.eof()) detail::fail("expected token ids, got \"{}\"", text);
  return unsqueeze(Ids(ids), 0);
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 4) detail::fail("usage: heed_print_logits FOLDER \"SOURCE IDS\" \"TARGET IDS\"");
  const Translator translator = Translator::load(argv[1]);

  const Inference inference;
  const Tensor logits = translator.model().logits(read_ids(argv[2]), read_ids(argv[3]));
  int printed = 0;
  for (float value : logits.values()) {
    fmt::print("{}{}", value, ++printed % logits.size(-1) == 0 ? '\n' : ' ');
  }
  return 0;
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
