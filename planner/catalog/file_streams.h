#pragma once

#include "planner/catalog/catalog.h"

namespace weir {

// `FROM 'events.csv'` reads a stream that is declared for it just before the statement is bound, with the columns that
// the file has then. So planning never opens a file, and a stored view binds the same at every start.

using OptionList = std::vector<std::pair<std::string, std::string>>;

/// As parts of a `CREATE STREAM`: the columns with commas between them, and `WITH (…)`.
std::string spelt(const Schema& columns);
std::string spelt(const OptionList& options);

/// Among the options of a stream's input, this says that its last column is the `_op` of a keyed table.
inline constexpr std::string_view keyed_input_option = "keyed";

/// What a look at some files has found.
struct InferredInput {
  Schema columns;
  /// Those that the files need to be read the same way again.
  OptionList options{};
  std::vector<std::string> notices{};

  /// A way to read a column as a time, which only the user can know to be right.
  struct Offer {
    std::string column;
    std::string meaning;
    std::pair<std::string, std::string> option;
    SqlType type;
  };
  std::vector<Offer> offers{};
};

/// Those of a `filesystem` stream for the file. Throws a UserError if its hint has one that does not belong there.
Options file_options(const ast::FileName& file);

/// The `CREATE STREAM`, with a name that `catalog` lacks. `statement` is the one that names the file.
Definition declaration_for(const ast::FileName& file, const InferredInput& input, const Catalog& catalog,
                           Definition statement);
/// Whether `sql`, which declares `stream`, is exactly what `declaration_for` would write.
bool is_spelt_for_file(const ast::CreateStream& stream, std::string_view sql);
bool stands_for_file(const CatalogEntry& entry);
/// The stream that was last declared for it.
CatalogEntryPtr stream_for(const ast::FileName& file, const Catalog& catalog);

}  // namespace weir
