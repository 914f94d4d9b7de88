#pragma once

#include <filesystem>

#include "executor/format/decoded_rows.h"
#include "planner/catalog/file_streams.h"

namespace weir {

// A folder such as `day=2026-01-31` gives that column to the rows of all files inside it, as in Hive.

/// The name of such a folder. It has no slash, and is never hidden.
std::string partition_folder(const std::string& column, std::optional<std::string_view> value);

/// Whether the folders of two files give them the same columns and values.
bool are_in_one_partition(const std::string& a, const std::string& b);

/// Adds the columns that the folders of these files name, and that the files lack.
void add_folder_columns(const std::vector<std::string>& files, const TextRules& rules, InferredInput& input);

/// The `METADATA` columns that a file offers.
Schema file_metadata();

/// What the path of one file says about its rows.
class PathColumns {
 public:
  /// `schema` must outlive it. `name` is the path as it was written.
  PathColumns(const InputSchema& schema, std::string name, std::filesystem::path whole_path);

  /// Returns false if the folders' values put all of the file's rows outside the schema's ranges.
  bool may_have_wanted_rows() const;

  /// Fills in the folders' columns, unless the rows have values of their own there, and appends the metadata. Throws a
  /// UserError if a folder's value is needed but does not fit its column's type.
  void complete(DecodedRows& rows) const;

 private:
  struct FolderValue {
    size_t leaf = 0;
    bool is_outside = false;
    /// A column of one row. It is null if the value is invalid, and `fault` then says why.
    ColumnPtr value{};
    std::string fault{};
  };

  const InputSchema& schema_;
  std::string name_;
  std::filesystem::path whole_path_;
  std::vector<FolderValue> values_;
};

}  // namespace weir
