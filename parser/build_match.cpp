#include <algorithm>

#include "parser/builders.h"
#include "parser/value/text.h"

namespace weir::syntax {
namespace {

size_t count_in(Node number) {
  constexpr size_t most_digits = 9;
  const std::string_view text = number.text();
  if (text.size() > most_digits || !std::ranges::all_of(text, is_digit))
    throw UserError(ErrorCode::invalid, "a quantifier takes whole numbers of at most nine digits", number.span());
  return std::stoul(std::string(text));
}

void read_quantifier(Node node, ast::Pattern& term) {
  const std::string sign = node.words();
  term.is_reluctant = node.has(Kind::negated);
  term.least = sign == "+" ? 1 : 0;
  term.most = sign == "?" ? std::optional<size_t>{1} : std::nullopt;
  bool is_after_comma = false;
  for (const Node part : node.children()) {
    is_after_comma = is_after_comma || part.text() == ",";
    if (part.kind() != Kind::number) continue;
    if (!is_after_comma) term.least = count_in(part);
    if (is_after_comma || sign == "{") term.most = count_in(part);
  }
  if (term.most && (*term.most < term.least || *term.most == 0))
    throw UserError(ErrorCode::invalid, "a quantifier's upper bound must be positive, and not below its lower bound",
                    node.span());
}

ast::Pattern build_pattern(Node node) {
  ast::Pattern pattern{.is_choice = node.kind() == Kind::pattern, .span = node.span()};
  for (const Node part : node.children()) {
    if (part.kind() == Kind::name) {
      pattern.variable = part.name();
    } else if (part.kind() == Kind::quantifier) {
      read_quantifier(part, pattern);
    } else {
      pattern.parts.push_back(build_pattern(part));
    }
  }
  const bool only_groups = pattern.parts.size() == 1 && !node.has(Kind::quantifier);
  return only_groups ? std::move(pattern.parts[0]) : std::move(pattern);
}

std::vector<ast::SelectItem> named_items(std::optional<Node> list) {
  std::vector<ast::SelectItem> items;
  for (const Node item : list ? list->children() : std::vector<Node>{})
    items.push_back({build_expression(item.get(Kind::expression)), item.get(Kind::name).name(), false, item.span()});
  return items;
}

}  // namespace

ast::Match build_match(Node node) {
  ast::Match match;
  match.partition_by = build_expressions(node);
  match.order_by = build_order_items(node);
  match.measures = named_items(node.find(Kind::measures));
  if (const std::optional<Node> skip = node.find(Kind::match_skip)) {
    using enum ast::MatchSkip;
    if (skip->has(Kind::name)) match.skip_variable = skip->get(Kind::name).name();
    const std::string word = skip->words();
    match.skip = word == "PAST"        ? past_last_row
                 : word == "FIRST"     ? to_first
                 : match.skip_variable ? to_last
                                       : to_next_row;
  }
  match.pattern = build_pattern(node.get(Kind::pattern));
  if (const std::optional<Node> within = node.find(Kind::interval)) match.within = build_expression(*within);
  match.definitions = named_items(node.find(Kind::definitions));
  match.span = {node.span().begin, node.span().begin + std::string_view("MATCH_RECOGNIZE").size()};
  return match;
}

}  // namespace weir::syntax
