#include <cmath>

#include "autograd/ops.hpp"
#include "tests/support/catch.hpp"
#include "viz/attention_page.hpp"
#include "viz/graph_picture.hpp"
#include "viz/line_chart.hpp"

using namespace heed;

namespace {

int occurrences(const std::string& text, const std::string& part) {
  int count = 0;
  for (auto at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

}  // namespace

TEST_CASE("a line chart puts its points between round ticks") {
  const std::string svg = to_svg(LineChart{"<b>", "x", "y", {{"a&b", {0, 5, 10}, {0, 0.25, 1}}}});
  CHECK_THAT(svg, mentions("M72.0 300.0L292.0 235.0L512.0 40.0"));
  CHECK_THAT(svg, mentions(">0.2<") && mentions(">10<") && mentions("a&#38;b") && !mentions("<b>"));
  const std::string log =
      to_svg(LineChart{.curves = {{"", {0, 1, 2}, {1, 0, 100}}}, .log_y = true});
  CHECK_THAT(log, mentions("M72.0 300.0M512.0 40.0") && mentions(">10<"));
}

TEST_CASE("a line chart copes with any numbers") {
  const std::vector<std::vector<double>> odd = {
      {},        {3}, {0, 0}, {NAN, 1}, {HUGE_VAL, -1e300}, {1e-320, 2e-320}, {1e15, 1e15 + 1},
      {-5, 1e90}};
  for (const std::vector<double>& values : odd) {
    for (bool log_y : {false, true}) {
      const std::string svg = to_svg(LineChart{.curves = {{"", values, values}}, .log_y = log_y});
      CHECK_THAT(svg, !mentions("nan") && !mentions("inf"));
      CHECK(svg.size() < 5000);
    }
  }
  CHECK_THROWS_WITH(to_svg(LineChart{.curves = {{"short", {1, 2}, {1}}}}), mentions("2 x and 1 y"));
}

TEST_CASE("the graph's picture has each operation once, and names stay text") {
  const Tensor x = trainable(scalar(3)), square = x * x, y = square + square;
  y.backward();
  const std::string dot = to_dot(y, {{"\"]\\N&lt;", x}});
  CHECK(occurrences(dot, "label=") == 3);
  CHECK(occurrences(dot, " -> ") == 4);
  CHECK_THAT(dot, mentions(R"(\"]\\N&amp;lt; = 3\ngradient 12)"));
  CHECK_THROWS_WITH(to_dot(scalar(1)), mentions("nothing trainable"));
}

TEST_CASE("no label can leave the attention page's script") {
  const std::string hostile = "</script><!--<script>";
  const AttentionMap map{{hostile}, {hostile, "b"}, {0.25F, 0.75F}};
  const std::string html = to_html({{hostile, {{hostile, {map, map}}}}});
  CHECK(occurrences(html, "<script") == 1);
  CHECK(occurrences(html, "</script") == 1);
  CHECK_THAT(html, mentions("[[250,750],[250,750]]") && !mentions("<!--"));
  CHECK_THAT(to_html({}), !mentions("<script"));
  CHECK_THROWS_WITH(to_html({{"", {{"mixed", {map, {{"a"}, {"b"}, {1}}}}}}}),
                    mentions("different labels"));
}

TEST_CASE("a long sentence wraps in the terminal, and Chinese stands upright") {
  const AttentionMap map{{"猫"}, std::vector<std::string>(100, "火车"), std::vector<float>(100, 1)};
  const std::string text = to_terminal(map, {.width = 47});
  CHECK(occurrences(text, "猫") == 5);
  CHECK(occurrences(text, "█") == 200);
  CHECK(occurrences(to_svg({map}), "writing-mode") == 100);
}
