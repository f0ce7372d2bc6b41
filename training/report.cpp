#include "training/report.hpp"

#include "nn/io/atomic_file.hpp"
#include "viz/html.hpp"
#include "viz/labels.hpp"
#include "viz/line_chart.hpp"

namespace heed::detail {
namespace {

constexpr const char* report_style = R"(svg { max-width: 100%; height: auto; }
table { border-collapse: collapse; }
th, td { text-align: left; vertical-align: top; padding: 0.3em 1.2em 0.3em 0; border-bottom: 1px solid #ddd; }
td { white-space: pre-wrap; }
)";

std::string report_charts(const std::vector<Validation>& history) {
  Curve train{"training"}, valid{"validation"}, score;
  for (const Validation& line : history) {
    train.add(line.step, line.train_loss);
    if (line.valid_loss) valid.add(line.step, *line.valid_loss);
    if (line.valid_score) score.add(line.step, *line.valid_score);
  }
  LineChart losses{"Loss", "step", "loss", {train}};
  if (!valid.x.empty()) losses.curves.push_back(valid);
  return to_svg(losses) +
         (score.x.empty() ? "" : to_svg(LineChart{"Validation score", "step", "score", {score}}));
}

// Line breaks and tabs are kept, where xml_text() alone would mark them as control characters.
std::string sample_cell(std::string_view text) {
  std::string html;
  for (std::size_t at = 0; (at = text.find_first_of("\t\n\r")) != std::string_view::npos;) {
    html += xml_text(text.substr(0, at));
    html += text[at];
    text.remove_prefix(at + 1);
  }
  return html + xml_text(text);
}

std::string report_samples(const std::vector<ReportSample>& samples) {
  if (samples.empty()) return {};
  std::string html =
      "<h2>Samples</h2>\n<table>\n<tr><th>Input</th><th>Output</th><th>Expected</th></tr>\n";
  for (const ReportSample& sample : samples) {
    html += fmt::format("<tr><td dir=auto>{}</td><td dir=auto>{}</td><td dir=auto>{}</td></tr>\n",
                        sample_cell(sample.input), sample_cell(sample.output),
                        sample_cell(sample.expected));
  }
  return html + "</table>\n";
}

}  // namespace

void write_report(const std::filesystem::path& path, const RunState& state,
                  const std::vector<ReportSample>& samples) {
  std::string summary = fmt::format("Step {} of {}, after {:.1f} seconds.", state.step,
                                    state.planned_steps, state.seconds);
  if (const Validation* last = state.history.empty() ? nullptr : &state.history.back()) {
    if (const auto loss = last->valid_loss) {
      summary += fmt::format(" The last validation loss was {:.3f}.", *loss);
    }
  }
  write_atomically(path,
                   html_page("Training report", report_style,
                             fmt::format("<p>{}</p>\n{}{}", summary, report_charts(state.history),
                                         report_samples(samples))));
}

}  // namespace heed::detail
