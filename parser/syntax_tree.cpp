#include "parser/syntax_tree.h"

#include <charconv>

#include "parser/value/text.h"

namespace weir::syntax {

std::optional<size_t> hint_after(std::string_view script, size_t offset) {
  const std::string_view rest = trimmed(script.substr(offset));
  if (!rest.starts_with("/*+") || !same_name(trimmed(rest.substr(3)).substr(0, 6), "OPTION")) return std::nullopt;
  return static_cast<size_t>(rest.data() - script.data());
}

std::vector<Node> Node::children() const {
  std::vector<Node> found;
  for (size_t i = 1; i <= entry_->descendants; i += 1 + entry_[i].descendants) found.emplace_back(*tree_, entry_ + i);
  return found;
}

std::vector<Node> Node::all(Kind kind) const {
  std::vector<Node> found = children();
  std::erase_if(found, [kind](const Node& child) { return child.kind() != kind; });
  return found;
}

std::vector<Node> Node::descendants(Kind kind) const {
  std::vector<Node> found;
  for (size_t i = 1; i <= entry_->descendants; ++i) {
    if (entry_[i].kind == kind) found.emplace_back(*tree_, entry_ + i);
  }
  return found;
}

std::optional<Node> Node::find(Kind kind) const {
  for (size_t i = 1; i <= entry_->descendants; i += 1 + entry_[i].descendants) {
    if (entry_[i].kind == kind) return Node(*tree_, entry_ + i);
  }
  return std::nullopt;
}

Node Node::get(Kind kind) const {
  if (const auto child = find(kind)) return *child;
  throw std::logic_error("the syntax tree lacks a node that the grammar requires");
}

std::shared_ptr<ast::Parameter> Node::parameter() const {
  uint16_t number = 0;
  std::from_chars(text().begin() + 1, text().end(), number);
  if (number == 0) throw UserError(ErrorCode::syntax, "parameters are numbered from $1 to $65535", span());
  while (tree_->parameters.size() < number) tree_->parameters.push_back(std::make_shared<ast::Parameter>());
  return tree_->parameters[number - 1U];
}

ast::Name Node::name() const {
  const std::string_view raw = text();
  const char quote = raw[0];
  if (quote != '\'' && quote != '"' && quote != '`') return {std::string(raw), span()};
  std::string plain;
  for (size_t i = 1; i + 1 < raw.size(); i += raw[i] == quote ? 2U : 1U) plain += raw[i];
  return {plain, span()};
}

std::string Node::words() const {
  std::vector<std::string> found;
  for (const Node word : all(Kind::word)) found.push_back(upper_case(word.text()));
  return joined(found, " ");
}

}  // namespace weir::syntax
