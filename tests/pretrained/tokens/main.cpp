// The heed side of compare_tokenizers.py. It loads the tokenizer file that its argument names,
// reads one JSON string from each line of standard input, and prints one JSON object for each.

#include <cstdio>
#include <iostream>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "autograd/error.hpp"
#include "datasets/tokenizers/tokenizer.hpp"

int main(int argc, char** argv) try {
  if (argc != 2) heed::detail::fail("usage: heed_print_tokens TOKENIZER < JSON_STRINGS");
  const heed::Tokenizer tokenizer = heed::Tokenizer::load(argv[1]);
  for (std::string line; std::getline(std::cin, line);) {
    const auto text = nlohmann::json::parse(line).get<std::string>();
    const std::vector<int> ids = tokenizer.encode(text);
    const nlohmann::json result = {{"ids", ids},
                                   {"decoded", tokenizer.decode(ids)},
                                   {"leading", tokenizer.leading_tokens()},
                                   {"trailing", tokenizer.trailing_tokens()}};
    std::cout << result << '\n';
  }
  return std::cout.flush() ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
