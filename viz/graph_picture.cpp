#include "viz/graph_picture.hpp"

#include <unordered_map>

#include "autograd/node.hpp"
#include "viz/labels.hpp"

namespace heed {
namespace {

// One line of a label. Graphviz would read a backslash as an escape and & as an entity.
std::string dot_line(std::string_view text) {
  std::string line;
  for (char c : detail::printable_text(text)) {
    if (c == '"' || c == '\\') line += '\\';
    line += c == '&' ? "&amp;" : std::string_view(&c, 1);
  }
  return line + "\\n";
}

std::string node_label(const detail::Node& node, const std::vector<NamedTensor>& names) {
  std::string label = node.is_leaf() ? "" : dot_line(node.name);
  for (const auto& [name, tensor] : names) {
    if (detail::Internals::origin(tensor).node.get() != &node) continue;
    if (tensor.numel() != 1) {
      label += dot_line(name);
      continue;
    }
    label += dot_line(fmt::format("{} = {:.4g}", name, tensor.item()));
    if (const Tensor gradient = tensor.grad(); gradient.defined()) {
      label += dot_line(fmt::format("gradient {:.4g}", gradient.item()));
    }
  }
  const Shape& shape = node.outputs[0].shape;
  return shape.rank() > 0 || label.empty() ? label + dot_line(to_string(shape)) : label;
}

}  // namespace

std::string to_dot(const Tensor& result, const std::vector<NamedTensor>& names) {
  const detail::Node* root = detail::Internals::origin(result).node.get();
  if (root == nullptr) {
    detail::fail("to_dot: this tensor depends on nothing trainable, or was made under NoGrad");
  }
  std::string dot = "digraph {\n  rankdir=LR\n  node [shape=box fontname=\"sans-serif\"]\n";
  std::vector<const detail::Node*> nodes = {root};
  std::unordered_map<const detail::Node*, std::size_t> numbers = {{root, 0}};
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    const detail::Node& node = *nodes[i];
    dot += fmt::format("  {} [label=\"{}\" {}]\n", i, node_label(node, names),
                       node.is_leaf() ? "style=filled fillcolor=\"#d6e6f5\"" : "style=rounded");
    for (const detail::Origin& input : node.inputs) {
      if (!input.node) continue;
      const auto [entry, is_new] = numbers.emplace(input.node.get(), nodes.size());
      if (is_new) nodes.push_back(input.node.get());
      dot += fmt::format("  {} -> {}\n", entry->second, i);
    }
  }
  return dot + "}\n";
}

}  // namespace heed
