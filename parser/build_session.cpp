// Statements about a client's session: transactions, and PostgreSQL's settings.

#include "parser/builders.h"
#include "parser/value/text.h"

namespace weir::syntax {
namespace {

ast::Transaction build_transaction(Node node) {
  using enum ast::Transaction::Act;
  const std::string words = node.words() + ' ';
  const auto has = [&words](std::string_view word) { return words.find(word) != std::string::npos; };
  const std::optional<Node> name = node.find(Kind::name);
  return {has("BEGIN") || has("START") ? begin
          : has("COMMIT")              ? commit
          : has("END")                 ? end
          : has("SAVEPOINT")           ? save
          : has("RELEASE")             ? release
          : has("SESSION")             ? set_default_mode
          : has("SET")                 ? set_mode
          : name                       ? roll_back_to
                                       : roll_back,
          name ? name->name() : ast::Name{}, has("ONLY") || has("WRITE") ? std::optional{has("ONLY")} : std::nullopt,
          has("SERIALIZABLE") || has("REPEATABLE")};
}

/// In lower case.
ast::Name setting_name(Node node) {
  const std::vector<Node> parts = node.all(Kind::name);
  std::string name = lower_case(parts[0].name().text);
  if (parts.size() > 1) name += '.' + lower_case(parts[1].name().text);
  if (std::ranges::any_of(name, is_space))
    name = name.starts_with("time")      ? "timezone"
           : name.starts_with("session") ? "session_authorization"
                                         : "transaction_isolation";
  return {name, {parts[0].span().begin, parts.back().span().end}};
}

decltype(ast::Statement::node) build_client_setting(Node node) {
  ast::SetForClient set{setting_name(node), std::nullopt, node.has(Kind::word)};
  const std::vector<Node> options = node.all(Kind::option);
  std::vector<std::string> values;
  values.reserve(options.size());
  for (const Node option : options)
    values.push_back(option.has(Kind::number) ? option.words() + std::string(option.get(Kind::number).text())
                                              : option.children()[0].name().text);
  const bool is_zone = set.name.text == "timezone";
  if (!options.empty() && !same_name(options[0].text(), "DEFAULT") &&
      !(is_zone && same_name(options[0].text(), "LOCAL")))
    set.value = joined(values, ", ");
  if (options.empty() && set.name.text == "all") set.name.text.clear();
  if (is_zone && set.value && !set.is_local)
    return ast::Set{ast::Option{{"table.local-time-zone", set.name.span}, {*set.value, options[0].span()}}};
  return set;
}

}  // namespace

std::optional<decltype(ast::Statement::node)> build_session_statement(Node node) {
  if (node.kind() == Kind::transaction) return build_transaction(node);
  if (node.kind() == Kind::client_setting) return build_client_setting(node);
  if (node.kind() == Kind::show_setting) return ast::ShowSetting{setting_name(node)};
  if (node.kind() != Kind::deallocate) return std::nullopt;
  const std::optional<Node> name = node.find(Kind::name);
  return ast::Deallocate{name && !same_name(name->text(), "ALL") ? name->name() : ast::Name{}, !name};
}

}  // namespace weir::syntax
