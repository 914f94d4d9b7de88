// Compares statements by their syntax trees. So a word that changes the meaning must be a node of the tree.
#include <fmt/core.h>

#include <algorithm>

#include "parser/parser.h"
#include "parser/syntax_tree.h"
#include "parser/value/text.h"

namespace weir {
namespace {

class Outline {
 public:
  Outline(std::string_view script, const std::set<std::string>& exact_names) : exact_names_(exact_names) {
    const syntax::Tree tree = syntax::recognize(script);
    const Node root(tree);
    for (const Node table : root.descendants(Kind::table)) note_table(table);
    for (const Node source : root.descendants(Kind::source)) {
      if (const auto alias = source.find(Kind::alias)) note_table(*alias);
    }
    append(root, false);
  }

  const std::string& text() const { return text_; }

 private:
  using Kind = syntax::Kind;
  using Node = syntax::Node;

  void note_table(Node node) { tables_.insert(lower_case(node.children().back().name().text)); }

  /// Returns the first child that names a field. A field can be a key of JSON, whose letter case matters.
  size_t first_field(Node node, const std::vector<Node>& children) const {
    if (node.kind() == Kind::field && !node.has(Kind::type)) return 0;
    if (node.kind() != Kind::reference) return children.size();
    return tables_.contains(lower_case(children[0].name().text)) ? 2 : 1;
  }

  void append(Node node, bool is_field) {
    if (node.kind() == Kind::replace || node.kind() == Kind::condition) return;
    text_ += fmt::format("({} ", static_cast<int>(node.kind()));
    const std::vector<Node> children = node.children();
    const size_t fields = first_field(node, children);
    for (size_t i = 0; i < children.size(); ++i) append(children[i], i >= fields);
    if (node.kind() == Kind::string || node.kind() == Kind::escaped_string || node.kind() == Kind::dollar_string) {
      text_ += node.text();
    } else if (node.kind() == Kind::name) {
      const std::string folded = lower_case(node.name().text);
      text_ += quoted_with('"', is_field || exact_names_.contains(folded) ? node.name().text : folded);
    } else if (children.empty()) {
      std::ranges::remove_copy_if(lower_case(node.text()), std::back_inserter(text_), is_space);
    }
    text_ += ')';
  }

  const std::set<std::string>& exact_names_;
  std::set<std::string> tables_;
  std::string text_;
};

}  // namespace

bool say_the_same(std::string_view a, std::string_view b, const std::set<std::string>& exact_names) {
  return Outline(a, exact_names).text() == Outline(b, exact_names).text();
}

}  // namespace weir
