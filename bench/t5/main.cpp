// heed's side of bench/compare_t5.py. It does one job with a T5 folder, and prints JSON:
//
//   heed_bench_t5 FOLDER ids|greedy|beam|train BATCH THREADS PRECISION < pairs.tsv

#include <chrono>
#include <heed.hpp>
#include <heed/precision.hpp>
#include <nlohmann/json.hpp>
#include <optional>

using namespace heed;

namespace {

// The peers write 100 tokens at most, and heed counts the end token.
constexpr int max_length = 101;

// The seconds of the second call. The first warms up.
double seconds_of(const std::function<void()>& warm_up, const std::function<void()>& work) {
  warm_up();
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

nlohmann::json decode(const Translator& t5, const std::vector<std::string>& sources, int beam,
                      int batch) {
  TranslateOptions options{.beam = beam, .batch = batch, .max_length = max_length};
  options.prefix = "";  // the sources have theirs, and a fine-tuned model would add it again
  std::vector<std::string> texts;
  const double seconds = seconds_of([&] { t5.translate({sources[0]}, options); },
                                    [&] { texts = texts_of(t5.translate(sources, options)); });
  return {{"seconds", seconds}, {"texts", texts}};
}

// One step on all the pairs: forward with dropout, backward, clipping and AdamW.
nlohmann::json fine_tune(const Translator& t5, const std::vector<TokenPair>& pairs) {
  std::vector<int> all(pairs.size());
  std::iota(all.begin(), all.end(), 0);
  const Batch batch = make_batch(pairs, all, t5_tokens.end);
  AdamW optimizer(t5.model().parameters(), {.rate = 1e-4F});
  const auto step = [&] {
    const Training training(1);
    optimizer.zero_grad();
    t5.model().loss(batch.source, batch.target).backward();
    clip_gradient_norm(optimizer.parameters(), 1);
    optimizer.step();
  };
  step();
  return {{"seconds", seconds_of(step, step)}};
}

// Every source's ids, and the first pair's logits.
nlohmann::json ids_and_logits(const Translator& t5, const std::vector<TokenPair>& pairs) {
  const Inference inference;
  const Batch first = make_batch(pairs, {0}, t5_tokens.end);
  nlohmann::json result = {{"logits", t5.model().logits(first.source, first.target).to_vector()}};
  for (const TokenPair& pair : pairs) result["ids"].push_back({pair.source, pair.target});
  return result;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 6) {
    throw Error("usage: heed_bench_t5 FOLDER ids|greedy|beam|train BATCH THREADS PRECISION");
  }
  const std::string job = argv[2];
  set_thread_count(std::stoi(argv[4]));
  const UsePrecision precision(detail::precision_named(argv[5]));
  std::optional<Inference> inference;
  if (job != "train") inference.emplace();
  const Translator t5 = Translator::load(argv[1]);

  std::vector<TextPair> pairs;
  LineReader input = LineReader::standard_input();
  while (const auto line = input.next()) {
    pairs.push_back({line->substr(0, line->find('\t')), line->substr(line->find('\t') + 1)});
  }
  if (pairs.empty()) throw Error("there are no pairs on standard input");
  const nlohmann::json result =
      job == "ids"     ? ids_and_logits(t5, encode_pairs(t5.tokenizer(), pairs))
      : job == "train" ? fine_tune(t5, encode_pairs(t5.tokenizer(), pairs))
                       : decode(t5, sources_of(pairs), job == "beam" ? 4 : 1, std::stoi(argv[3]));
  fmt::print("{}\n", result.dump());
  return 0;
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
