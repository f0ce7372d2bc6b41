#include "viz/attention_page.hpp"

#include <cmath>
#include <nlohmann/json.hpp>

#include "autograd/error.hpp"
#include "viz/html.hpp"
#include "viz/labels.hpp"

namespace heed {
namespace {

constexpr const char* explorer_style =
#include "viz/attention_page.css.inc"
    ;
constexpr const char* explorer_script =
#include "viz/attention_page.js.inc"
    ;
constexpr const char* explorer_body = R"(<div id="explorer">
<p id="choices">
<label>Sentence <select id="example"></select></label>
<label>Layer <select id="layer"></select></label>
<label>Head <select id="head"></select></label>
</p>
<h2>Point at a word…</h2>
<div id="queries" class="words"></div>
<h2>…to light up what it attends to</h2>
<div id="keys" class="words"></div>
<p id="reading" aria-live="polite"></p>
<div id="table"><div></div><div id="columns"></div><div id="rows"></div><canvas id="map"></canvas></div>
</div>
)";

std::vector<std::string> printable_labels(std::vector<std::string> labels) {
  for (std::string& label : labels) label = detail::printable_text(label);
  return labels;
}

nlohmann::json layer_to_json(const AttentionLayer& layer) {
  if (layer.heads.empty()) detail::fail("to_html: layer \"{}\" has no heads", layer.name);
  const AttentionMap& first = layer.heads.front();
  std::vector<std::vector<long>> heads;  // in thousandths
  for (const AttentionMap& map : layer.heads) {
    detail::check_attention_map(map);
    if (map.queries != first.queries || map.keys != first.keys) {
      detail::fail("to_html: the heads of layer \"{}\" have different labels", layer.name);
    }
    heads.emplace_back();
    for (float weight : map.weights) heads.back().push_back(std::lround(weight * 1000));
  }
  return {{"name", detail::printable_text(layer.name)},
          {"queries", printable_labels(first.queries)},
          {"keys", printable_labels(first.keys)},
          {"heads", heads}};
}

}  // namespace

std::string to_html(const std::vector<AttentionExample>& examples) {
  nlohmann::json data = nlohmann::json::array();
  for (const AttentionExample& example : examples) {
    if (example.layers.empty()) continue;
    nlohmann::json layers;
    for (const AttentionLayer& layer : example.layers) layers.push_back(layer_to_json(layer));
    data.push_back({{"title", detail::printable_text(example.title)}, {"layers", layers}});
  }
  if (data.empty()) return detail::html_page("Attention", "", "<p>Nothing was attended to.</p>\n");

  std::string json;  // with no "<", so that no label can close the script
  for (char c : data.dump()) json += c == '<' ? "\\u003c" : std::string_view(&c, 1);
  return detail::html_page("Attention", explorer_style,
                           fmt::format("{}<script>\nconst examples = {};\n{}</script>\n",
                                       explorer_body, json, explorer_script));
}

}  // namespace heed
