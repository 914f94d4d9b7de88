#include "server/postgres/prepared.h"

#include "executor/session/read_only.h"
#include "parser/value/text.h"

namespace weir::postgres {
namespace {

constexpr const char* no_label = "?column?";

std::string label_of(const ast::Expr& expr) {
  static constexpr std::array operators{"AND", "BETWEEN", "ILIKE", "IN", "LIKE", "NOT", "OR"};
  if (const auto* reference = std::get_if<ast::Reference>(&expr.node)) return reference->path.back().text;
  if (const auto* cast = std::get_if<ast::Cast>(&expr.node)) {
    const std::string inner = label_of(*cast->operand);
    return inner != no_label ? inner : std::string(find_type(oid_of(cast->type))->name);
  }
  if (const auto* subquery = std::get_if<ast::Subquery>(&expr.node)) {
    const std::vector<ast::SelectItem>& items = subquery->query->items;
    if (subquery->kind == ast::Subquery::Kind::exists) return "exists";
    if (upper_case(subquery->text).starts_with("ARRAY")) return "array";
    if (subquery->kind != ast::Subquery::Kind::scalar || items.size() != 1 || items[0].star) return no_label;
    return items[0].alias ? items[0].alias->text : label_of(items[0].expr.value());
  }
  const auto* call = std::get_if<ast::Call>(&expr.node);
  if (call == nullptr) return no_label;
  const std::string& name = call->name.text;
  if (name == "CASE OF" || name == "ARRAY[]") return name == "CASE OF" ? "case" : "array";
  return is_plain_name(name) && std::ranges::count(operators, name) == 0 ? lower_case(name) : no_label;
}

std::string transaction_tag(ast::Transaction::Act act) {
  static constexpr std::array tags{"BEGIN",   "COMMIT",   "COMMIT", "ROLLBACK", "SAVEPOINT",
                                   "RELEASE", "ROLLBACK", "SET",    "SET"};
  return tags.at(static_cast<size_t>(act));
}

/// Such as `CREATE MATERIALIZED VIEW`.
std::string leading_keywords(std::string_view sql) {
  static constexpr std::array kinds{"AGGREGATE", "ALL",    "FUNCTION", "MATERIALIZED", "SAVEPOINT",
                                    "SINK",      "STREAM", "TABLE",    "VIEW",         "WATERMARK"};
  std::string start = upper_case(sql.substr(0, 100));
  std::ranges::replace_if(
      start, [](char c) { return !is_letter(c); }, ' ');
  std::string tag;
  for (const std::string& word : split_trimmed(start, ' ')) {
    if (word.empty() || word == "OR" || word == "REPLACE" || word.starts_with("TEMP")) continue;
    if (tag.empty()) {
      tag = word;
      continue;
    }
    if (std::ranges::count(kinds, word) > 0 && tag != "RESET") tag += ' ' + word;
    if (word != "MATERIALIZED") break;
  }
  return tag;
}

}  // namespace

void Prepared::describe(Session& session) {
  if (columns) return;
  script.cancelled = {};
  script.parameters.clear();
  for (const std::optional<SqlType>& type : types) script.parameters.push_back({{}, type, false});
  const Schema found = statement ? as_labelled(session.describe(script, *statement), *statement) : Schema{};
  for (size_t i = 0; i < types.size(); ++i) {
    if (statement && i < statement->parameters.size()) types[i] = statement->parameters[i]->type;
    if (oids[i] == 0) oids[i] = types[i] ? oid_of(*types[i]) : text_oid;
  }
  columns = found;
}

bool gives_table(const ast::Statement& statement) {
  const auto* set = std::get_if<ast::Set>(&statement.node);
  return set != nullptr ? !set->setting
                        : only_gives_rows(statement) && !std::holds_alternative<ast::CopyOut>(statement.node);
}

Schema as_labelled(Schema columns, const ast::Statement& statement) {
  const auto* select = std::get_if<ast::Select>(&statement.node);
  const ast::Query* query = select != nullptr ? select->query.get() : nullptr;
  while (query != nullptr && !query->branches.empty()) query = query->branches[0].get();
  if (query == nullptr || query->items.size() != columns.size() ||
      std::ranges::any_of(query->items, &ast::SelectItem::star))
    return columns;
  for (size_t i = 0; i < columns.size(); ++i) {
    const ast::SelectItem& item = query->items[i];
    const bool is_reference = std::holds_alternative<ast::Reference>(item.expr.value().node);
    std::string label = item.alias ? item.alias->text : label_of(item.expr.value());
    if (!same_name(label, columns[i].name) && (item.alias || is_reference || columns[i].name.starts_with("EXPR$")))
      columns[i].name = std::move(label);
  }
  return columns;
}

std::string command_tag(const ast::Statement& statement, std::string_view sql, std::optional<uint64_t> written,
                        uint64_t given) {
  const auto& node = statement.node;
  if (const auto* transaction = std::get_if<ast::Transaction>(&node)) return transaction_tag(transaction->act);
  if (std::holds_alternative<ast::ShowSetting>(node)) return "SHOW";
  if (gives_table(statement) || std::holds_alternative<ast::CreateTableAs>(node))
    return fmt::format("SELECT {}", written.value_or(given));
  const std::string keywords = leading_keywords(sql.substr(statement.span.begin));
  if (keywords.starts_with("INSERT") || keywords.starts_with("EXECUTE") || keywords.starts_with("WITH"))
    return fmt::format("INSERT 0 {}", written.value_or(0));
  const bool counts = written || std::holds_alternative<ast::CopyOut>(node);
  return counts ? fmt::format("{} {}", keywords.substr(0, keywords.find(' ')), written.value_or(given)) : keywords;
}

}  // namespace weir::postgres
