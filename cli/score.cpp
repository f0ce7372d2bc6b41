#include <filesystem>
#include <memory>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "cli/commands.hpp"
#include "cli/standard_output.hpp"
#include "datasets/metrics/bleu.hpp"
#include "datasets/metrics/chrf.hpp"
#include "datasets/metrics/rouge.hpp"
#include "datasets/readers/data_file.hpp"
#include "datasets/text/text_file.hpp"

namespace heed::cli {
namespace {

using ScoredLines = std::vector<std::string>;

struct ScoreArguments {
  std::string hypotheses;
  std::vector<std::string> references;
  std::string metric = "bleu", tokenize;
  bool lowercase = false, json = false;
  TextOptions text;
};

// One result, for people and for programs.
struct ScoreReport {
  std::string text;
  nlohmann::ordered_json json;
};

double two_decimals(double score) {
  return nlohmann::json::parse(fmt::format("{:.2f}", score)).get<double>();  // as the text rounds
}

nlohmann::ordered_json score_json(const char* metric, double score, const std::string& signature) {
  return {{"metric", metric}, {"score", two_decimals(score)}, {"signature", signature}};
}

ScoreReport report_of(const BleuScore& bleu) {
  const auto& p = bleu.precisions;
  return {
      fmt::format("BLEU: {:.2f}\nprecisions {:.1f}/{:.1f}/{:.1f}/{:.1f}, brevity penalty {:.3f}, "
                  "length {} against {}\n{}\n",
                  bleu.score, p[0], p[1], p[2], p[3], bleu.brevity_penalty, bleu.hypothesis_length,
                  bleu.reference_length, bleu.signature),
      score_json("bleu", bleu.score, bleu.signature)};
}

ScoreReport report_of(const ChrfScore& chrf) {
  return {fmt::format("chrF: {:.2f}\n{}\n", chrf.score, chrf.signature),
          score_json("chrf", chrf.score, chrf.signature)};
}

ScoreReport report_of(const RougeScore& rouge) {
  ScoreReport report = {"", score_json("rouge", rouge.rouge_l.f, rouge.signature)};
  const auto add = [&](const std::string& name, const RougeMeasure& measure) {
    report.text += fmt::format("ROUGE-{}: {:.2f} (precision {:.2f}, recall {:.2f})\n", name,
                               measure.f, measure.precision, measure.recall);
    report.json["rouge" + name] = {{"precision", two_decimals(measure.precision)},
                                   {"recall", two_decimals(measure.recall)},
                                   {"f", two_decimals(measure.f)}};
  };
  add("1", rouge.rouge_1);
  add("2", rouge.rouge_2);
  add("L", rouge.rouge_l);
  report.text += rouge.signature + '\n';
  return report;
}

ScoreReport score_files(const ScoreArguments& arguments) {
  std::vector<std::filesystem::path> paths(arguments.references.begin(),
                                           arguments.references.end());
  paths.emplace_back(arguments.hypotheses);
  detail::refuse_repeated_standard_input(paths);
  const ScoredLines hypotheses = read_lines(arguments.hypotheses, arguments.text);
  std::vector<ScoredLines> references;
  for (const std::string& path : arguments.references) {
    references.push_back(read_lines(path, arguments.text));
    if (references.back().size() != hypotheses.size()) {
      detail::fail("{} has {} lines but {} has {}", arguments.hypotheses, hypotheses.size(), path,
                   references.back().size());
    }
  }
  if (hypotheses.empty()) detail::fail("{} has no lines to score", arguments.hypotheses);

  if (arguments.metric == "rouge") return report_of(corpus_rouge(hypotheses, references));
  if (arguments.metric == "chrf") {
    return report_of(corpus_chrf(hypotheses, references, {.lowercase = arguments.lowercase}));
  }
  BleuOptions options = {.lowercase = arguments.lowercase};
  for (const BleuTokenize tokenize :
       {BleuTokenize::none, BleuTokenize::character, BleuTokenize::zh, BleuTokenize::intl}) {
    if (arguments.tokenize == detail::tokenize_name(tokenize)) options.tokenize = tokenize;
  }
  // The default stays sacreBLEU's whatever the text, so that scores can be compared.
  const BleuTokenize suited = detail::bleu_tokenize_for(references[0]);
  if (arguments.tokenize.empty() && suited != options.tokenize) {
    fmt::print(stderr,
               "the references are written without spaces between words, which makes this score "
               "far too low; add --tokenize {}\n",
               detail::tokenize_name(suited));
  }
  return report_of(corpus_bleu(hypotheses, references, options));
}

}  // namespace

void add_score_command(CLI::App& program) {
  CLI::App& command = *program.add_subcommand("score", "Compare translations with references");
  command.footer("Example:\n  heed score output.de test.de --metric chrf");
  const auto arguments = std::make_shared<ScoreArguments>();

  command
      .add_option("HYPOTHESES", arguments->hypotheses,
                  "One translation on each line; - is standard input")
      ->required();
  command.add_option("REFERENCE", arguments->references, "Files with as many lines")->required();
  command.add_option("--metric", arguments->metric, "What to measure, from 0 to 100")
      ->check(CLI::IsMember({"bleu", "chrf", "rouge"}))
      ->capture_default_str();
  command.add_option("--tokenize", arguments->tokenize, "How BLEU splits words")
      ->check(CLI::IsMember({"13a", "none", "char", "zh", "intl"}))
      ->default_str("13a");
  command.add_flag("--lowercase", arguments->lowercase, "Ignore letter case, as ROUGE always does");
  command.add_flag("--json", arguments->json, "Print one JSON object");
  command.add_option("--encoding", arguments->text.encoding, "The files' encoding, if not UTF-8");

  command.callback([arguments] {
    const ScoreReport report = score_files(*arguments);
    write_output(arguments->json ? report.json.dump() + '\n' : report.text);
  });
}

}  // namespace heed::cli
