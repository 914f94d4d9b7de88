#pragma once

#include "planner/catalog/catalog.h"

namespace weir {

// `FROM 'events.csv'` reads a stream that is declared for it just before the statement is bound, with the columns that
// the file has then. So planning never opens a file, and a stored view binds the same at every start.

using OptionList = std::vector<std::pair<std::string, std::string>>;

/// These write parts of a `CREATE STREAM`: the list of columns without brackets, and the `WITH (…)` clause.
std::string spelt(const Schema& columns);
std::string spelt(const OptionList& options);

/// Among the options of a stream's input, this says that its last column is the `_op` of a keyed table.
inline constexpr std::string_view keyed_input_option = "keyed";

/// The columns and options that were inferred from some files.
struct InferredInput {
  Schema columns;
  /// The options that are needed to read the files in the same way again.
  OptionList options{};
  std::vector<std::string> notices{};

  /// A suggestion to read a column as a time. It is not applied, because only the user can know whether it is right.
  struct Offer {
    std::string column;
    std::string meaning;
    std::pair<std::string, std::string> option;
    SqlType type;
  };
  std::vector<Offer> offers{};
};

/// Returns the options of a `filesystem` stream that reads `file`. Throws a UserError for an option that a hint cannot
/// have.
Options file_options(const ast::FileName& file);

/// Returns the `CREATE STREAM` for `file`, under a name that is free in `catalog`. `statement` is the statement that
/// names the file.
Definition declaration_for(const ast::FileName& file, const InferredInput& input, const Catalog& catalog,
                           Definition statement);
/// Whether `sql`, which declares `stream`, is exactly what `declaration_for` would write.
bool is_spelt_for_file(const ast::CreateStream& stream, std::string_view sql);
bool stands_for_file(const CatalogEntry& entry);
/// Returns the stream that was most recently declared for `file`.
CatalogEntryPtr stream_for(const ast::FileName& file, const Catalog& catalog);

}  // namespace weir
