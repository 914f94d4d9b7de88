#pragma once

#include <optional>
#include <vector>

#include "executor/format/decoded_rows.h"

namespace weir {

/// Turns the columns of a typed file into those that were declared, which find theirs by name. A column whose type
/// holds the values as they are is passed on. Any other is read from their JSON text, so that the same values are
/// refused as in any input. Threads can share it.
class ColumnFitter {
 public:
  /// Both must outlive it. Throws `BrokenBytes` if no column has its name in the file.
  ColumnFitter(const Schema& columns, const InputSchema& schema);

  /// These two say which of the file's leaves must be read, and which of their values are needed.
  const std::vector<bool>& wanted() const { return wanted_; }
  std::vector<ValueRange> ranges() const;

  /// A row's line is its number in the file.
  DecodedRows fit(const Batch& rows) const;

 private:
  struct Link {
    size_t field = 0;
    /// Whether each wanted leaf of the field has a leaf of its own in the file, or none at all.
    bool is_by_leaves = true;
  };

  Field link_leaves(const SqlType& declared, size_t leaf, const Field& found, size_t source, Link& link);
  bool pass_on(const Link& link, const Batch& rows, Batch& fitted) const;
  DecodedRows read_as_json(const std::vector<const Link*>& links, const Batch& rows) const;

  const InputSchema& schema_;
  Schema found_leaves_;
  std::vector<size_t> offsets_ = offsets_of(schema_.fields);
  std::vector<Link> links_;
  std::vector<bool> wanted_;
  /// For each declared leaf, the leaf of the file that it is read from.
  std::vector<std::optional<size_t>> sources_;
  /// For each link, the file's column with only the fields that are read, and its first leaf.
  std::vector<std::pair<Field, size_t>> parts_;
};

}  // namespace weir
