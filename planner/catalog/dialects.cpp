#include "planner/catalog/dialects.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "parser/parser.h"
#include "parser/value/text.h"
#include "planner/bind/ddl_binder.h"
#include "planner/catalog/file_streams.h"
#include "planner/catalog/lookup_copies.h"

namespace weir {
namespace {

/// Some text whose meaning a release has changed.
struct MeaningChange {
  /// The first dialect that has the new meaning.
  uint32_t dialect;
  /// Finds the text in a statement, in order.
  std::vector<Span> (*find)(std::string_view sql);
  /// Text that still has the old meaning.
  std::string_view old_meaning;
  std::string_view new_meaning;
};

/// In the order of their dialects.
constexpr std::array meaning_changes{
    MeaningChange{2, decimals_without_precision, "DECIMAL(10,0)", "DECIMAL(38,9), which keeps fractions"},
};

std::string subject_of(const ast::Statement& statement) {
  if (const auto* alter = std::get_if<ast::AlterStream>(&statement.node)) return alter->name.text;
  return creation_of(statement) != nullptr ? creation_of(statement)->name.text : "";
}

/// Dialect 1 did not store who wrote a statement, so Weir's own are known by their exact spelling.
bool is_spelt_by_weir(const Definition& definition) {
  const ast::Statement statement = parse_script(definition.sql).at(0);
  const auto* stream = std::get_if<ast::CreateStream>(&statement.node);
  return stream != nullptr && (is_spelt_for_file(*stream, definition.sql) || is_spelt_as_copy(definition.sql));
}

}  // namespace

std::vector<std::string> upgrade_definition(Definition& definition) {
  if (definition.dialect == 1 && is_spelt_by_weir(definition)) definition.author = Definition::Author::weir;
  std::vector<std::string> notes;
  for (const MeaningChange& change : meaning_changes) {
    std::vector<Span> places = definition.dialect < change.dialect ? change.find(definition.sql) : std::vector<Span>{};
    if (places.empty()) continue;
    if (definition.original_sql.empty()) definition.original_sql = definition.sql;
    const std::string written = definition.sql.substr(places[0].begin, places[0].end - places[0].begin);
    std::ranges::reverse(places);
    for (const Span& place : places) definition.sql.replace(place.begin, place.end - place.begin, change.old_meaning);
    notes.push_back(fmt::format(
        "in {0}, {1} is now written {2}, so that it keeps its meaning. In a new statement, {1} means {3}. To get that, "
        "drop {0} and create it again, or replace it if it is a view",
        shown(subject_of(parse_script(definition.sql).at(0))), written, change.old_meaning, change.new_meaning));
  }
  return notes;
}

}  // namespace weir
