#include "executor/connector/sqlite/table_fit.h"

#include <fmt/core.h>

#include <map>
#include <set>

#include "executor/connector/sqlite/schema_text.h"
#include "executor/connector/sqlite/stored_values.h"
#include "parser/value/text.h"

namespace weir::sqlite {
namespace {

/// What a column turns values into. See "Datatypes In SQLite".
enum class Affinity : uint8_t { integer, text, none, real, numeric };

Affinity affinity_of(const std::string& declared, bool is_strict) {
  const auto mentions = [name = upper_case(declared)](std::string_view part) {
    return name.find(part) != std::string::npos;
  };
  if (mentions("INT")) return Affinity::integer;
  if (mentions("CHAR") || mentions("CLOB") || mentions("TEXT")) return Affinity::text;
  if (declared.empty() || mentions("BLOB") || (is_strict && mentions("ANY"))) return Affinity::none;
  return mentions("REAL") || mentions("FLOA") || mentions("DOUB") ? Affinity::real : Affinity::numeric;
}

bool is_whole_number(const SqlType& type) {
  return type.is_integer() || type.is(TypeKind::boolean) ||
         (type.is(TypeKind::decimal) && type.scale == 0 && type.precision <= max_narrow_precision);
}

bool alters_values(Affinity affinity, const SqlType& type) {
  if (affinity == Affinity::none) return false;
  if (type.is(TypeKind::string) || type.is(TypeKind::json)) return affinity != Affinity::text;
  if (affinity == Affinity::text) return type.is_integer() || type.is_floating();
  return false;
}

/// Whether the column changes values that have more digits than a double holds.
bool rounds_wide_values(Affinity affinity, const SqlType& type) {
  const bool is_wide = type.is(TypeKind::bigint) || (type.is(TypeKind::decimal) && type.precision > exact_digits);
  if (!is_wide || affinity == Affinity::none || affinity == Affinity::text) return false;
  return affinity == Affinity::real || !is_whole_number(type);
}

/// A column of a `STRICT` table, and a row id, take only values of their own kind.
bool refuses_values(const std::string& declared, Affinity affinity, const SqlType& type) {
  if (affinity == Affinity::integer) return !is_whole_number(type);
  if (affinity == Affinity::real) return !type.is_numeric() && !type.is(TypeKind::boolean);
  return same_name(declared, "BLOB");
}

Obstacle misfit(const std::string& table, const std::string& reason,
                std::string hint = "change the table, or choose another 'table-name'") {
  return Obstacle(fmt::format("the SQLite table {} does not fit: {}", shown(table), reason), std::move(hint));
}

std::set<std::string> as_set(const std::vector<std::string>& names) {
  std::set<std::string> set;
  for (const std::string& name : names) set.insert(lower_case(name));
  return set;
}

/// Whether two new rows can get equal values from a column's default.
bool is_shared_default(const std::string& sql) {
  return !sql.empty() && !same_name(sql, "NULL") && upper_case(sql).find("RANDOM") == std::string::npos;
}

class FitCheck {
 public:
  FitCheck(Database& database, const std::string& table, const SinkDefinition& sink, bool must_fit_every_row)
      : database_(database),
        table_(table),
        sink_(sink),
        schema_(sink.shape.schema),
        must_fit_every_row_(must_fit_every_row) {}

  TableFit run() {
    check_kind();
    read_keys();
    check_columns();
    check_keys();
    if (must_fit_every_row_) check_constraints();
    return std::move(fit_);
  }

 private:
  void check_kind() {
    Statement about(database_, "SELECT type, wr, strict FROM pragma_table_list(?1) WHERE schema = 'main'");
    about.bind(1, table_);
    if (!about.step() || about.text(0) != "table") throw misfit(table_, "it is a view or a virtual table");
    fit_.has_row_ids = about.integer(1) == 0;
    fit_.is_strict = about.integer(2) != 0;
    if (!fit_.has_row_ids && sink_.key.empty()) throw misfit(table_, "it is WITHOUT ROWID, and the view has no key");
  }

  void read_keys() {
    Statement indexes(database_,
                      "SELECT list.seq, info.name, info.coll, list.origin = 'pk', list.partial, info.cid < 0, "
                      "(SELECT sql FROM sqlite_schema WHERE name = list.name) FROM pragma_index_list(?1) AS list, "
                      "pragma_index_xinfo(list.name) AS info WHERE list.\"unique\" AND info.key ORDER BY 1");
    indexes.bind(1, table_);
    for (int64_t current = -1; indexes.step(); current = indexes.integer(0)) {
      if (indexes.integer(0) != current) keys_.push_back({{}, indexes.integer(4) != 0});
      if (indexes.integer(5) != 0) keys_.back().computed = key_in(indexes.text(6));
      const std::string& name = keys_.back().columns.emplace_back(indexes.text(1));
      has_primary_index_ = has_primary_index_ || indexes.integer(3) != 0;
      const auto column = find_field(schema_, name);
      if (column && schema_[*column].type.storage() == Storage::string && !same_name(indexes.text(2), "BINARY"))
        throw misfit(table_, fmt::format("its key compares {} by {}, which would merge different values", shown(name),
                                         printable(indexes.text(2))));
    }
  }

  void check_columns() {
    std::vector<bool> is_present(schema_.size());
    fit_.risks.resize(schema_.size());
    Statement columns(
        database_,
        "SELECT name, type, \"notnull\", dflt_value IS NULL, pk, hidden, dflt_value FROM pragma_table_xinfo(?1)");
    columns.bind(1, table_);
    while (columns.step()) {
      const std::string name = columns.text(0);
      // A primary key that has no index of its own is the row id.
      const bool is_row_id = columns.integer(4) != 0 && !has_primary_index_;
      const bool is_generated = columns.integer(5) != 0;
      const bool is_not_null = columns.integer(2) != 0;
      const std::optional<size_t> column = find_field(schema_, name);
      if (!column && is_not_null && columns.integer(3) != 0 && !is_row_id && !is_generated)
        throw misfit(table_, fmt::format("its column {} is NOT NULL, and the view lacks it", shown(name)));
      if (!column && is_generated && is_not_null && must_fit_every_row_)
        throw misfit(table_, fmt::format("its generated column {} is NOT NULL, which could refuse a row", shown(name)));
      const bool is_shared = !is_row_id && is_shared_default(columns.text(6));
      fillings_[lower_case(name)] = column || is_generated ? Filling::from_view
                                    : is_shared            ? Filling::alike
                                                           : Filling::distinct;
      if (!column) continue;
      if (is_generated) throw misfit(table_, fmt::format("its column {} is generated", shown(name)));
      if (is_row_id) keys_.push_back({{name}});
      is_present[*column] = true;
      check_column(*column, columns.text(1), is_not_null, is_row_id);
    }
    for (size_t column = 0; column < schema_.size(); ++column) {
      if (!is_present[column]) fit_.missing_columns.push_back(column);
    }
  }

  void check_column(size_t column, const std::string& declared, bool is_not_null, bool is_row_id) {
    const Field& field = schema_[column];
    const Affinity affinity = affinity_of(declared, fit_.is_strict);
    const bool refuses = (fit_.is_strict || is_row_id) && refuses_values(declared, affinity, field.type);
    const bool rounds = rounds_wide_values(affinity, field.type);
    const bool rounds_integers = rounds && field.type.is_integer();
    if (alters_values(affinity, field.type) || (must_fit_every_row_ && (refuses || rounds_integers))) {
      throw misfit(
          table_, fmt::format("its column {} is {}{}, which would {} {} values", shown(field.name), printable(declared),
                              is_row_id        ? " PRIMARY KEY"
                              : fit_.is_strict ? " in a STRICT table"
                                               : "",
                              refuses ? "refuse" : "alter", to_string(field.type)));
    }
    fit_.risks[column] = {is_not_null || is_row_id, rounds && !rounds_integers};
    if (!must_fit_every_row_) return;
    if (fit_.risks[column].with_null && sink_.may_be_null[column]) throw misfit_for_null(table_, field);
    if (rounds) throw misfit_for_wide_decimal(table_, field);
  }

  void check_keys() const {
    std::vector<std::string> names;
    names.reserve(sink_.key.size());
    for (const size_t column : sink_.key) names.push_back(schema_[column].name);
    const std::set<std::string> wanted = as_set(names);
    const std::string needed = wanted.empty() ? "none" : '(' + joined(names, ", ") + ')';
    bool has_key = wanted.empty();
    for (const auto& [columns, is_partial, computed] : keys_) {
      if (computed) continue;
      // A key of the table's own is in nobody's way.
      const bool is_ours = names_view_column(columns);
      if (is_ours && as_set(columns) != wanted)
        throw misfit(table_, fmt::format("it has the key ({}), but the view's is {}", joined(columns, ", "), needed));
      has_key = has_key || (is_ours && !is_partial);
    }
    if (!has_key) throw misfit(table_, "it lacks the view's key " + needed);
  }

  /// What a column of the table gets in a new row. A generated column may be computed from the view's.
  enum class Filling : uint8_t { from_view, alike, distinct };

  bool has_column(const std::vector<std::string>& names, Filling filling) const {
    return std::ranges::any_of(names, [&](const std::string& name) {
      const auto found = fillings_.find(lower_case(name));
      return found != fillings_.end() && found->second == filling;
    });
  }

  /// Nothing that is known of the view's rows could show that they all pass these.
  void check_constraints() const {
    for (const auto& [columns, is_partial, computed] : keys_) {
      const std::vector<std::string>& names = computed ? computed->names : columns;
      const std::string key = printable(computed ? computed->text : fmt::format("({})", joined(columns, ", ")));
      if (!computed && names_view_column(columns)) continue;
      if (has_column(names, Filling::from_view))
        throw misfit(table_, fmt::format("its key {} is computed, so two of the view's rows could share it", key));
      if (!is_partial && !has_column(names, Filling::distinct))
        throw misfit(table_, fmt::format("its key {} would get the same default in each of the view's rows", key));
    }
    Statement definition(database_, "SELECT sql FROM sqlite_schema WHERE type = 'table' AND name = ?1 COLLATE NOCASE");
    definition.bind(1, table_);
    for (const Clause& check : checks_in(definition.step() ? definition.text(0) : "")) {
      if (has_column(check.names, Filling::from_view))
        throw misfit(table_, fmt::format("its CHECK {} could refuse a row of the view", printable(check.text)),
                     "take the CHECK out of the table, and leave such rows out of the view with WHERE");
    }
  }

  bool names_view_column(const std::vector<std::string>& names) const {
    return std::ranges::any_of(names,
                               [this](const std::string& name) { return find_field(schema_, name).has_value(); });
  }

  struct UniqueKey {
    std::vector<std::string> columns;
    bool is_partial = false;
    /// Set for an index on expressions.
    std::optional<Clause> computed{};
  };

  Database& database_;
  const std::string& table_;
  const SinkDefinition& sink_;
  const Schema& schema_;
  bool must_fit_every_row_;
  TableFit fit_;
  std::vector<UniqueKey> keys_;
  /// By the names of the columns, in lower case.
  std::map<std::string, Filling> fillings_;
  bool has_primary_index_ = false;
};

}  // namespace

bool has_table(Database& database, std::string_view name) {
  Statement columns(database, "SELECT 1 FROM pragma_table_info(?1)");
  columns.bind(1, name);
  return columns.step();
}

TableFit check_fit(Database& database, const std::string& table, const SinkDefinition& sink, bool must_fit_every_row) {
  return FitCheck(database, table, sink, must_fit_every_row).run();
}

Obstacle misfit_for_null(const std::string& table, const Field& column) {
  return misfit(
      table,
      fmt::format("its column {} is NOT NULL or an INTEGER PRIMARY KEY, and the view can have NULL there",
                  shown(column.name)),
      "declare that column NOT NULL in the stream, leave its NULLs out with WHERE, or let the table take NULL");
}

Obstacle misfit_for_wide_decimal(const std::string& table, const Field& column) {
  return misfit(
      table,
      fmt::format("its column {} is numeric, which would round {} values to {} digits", shown(column.name),
                  to_string(column.type), exact_digits),
      fmt::format("CAST the view's column to a DECIMAL of at most {} digits, or give the table's column no type",
                  exact_digits));
}

}  // namespace weir::sqlite
