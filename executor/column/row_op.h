#pragma once

#include "executor/column/column.h"
#include "parser/value/text.h"

namespace weir {

/// Whether a keyed table's row has this word in `ops`, its column `_op`. A stream with no such column passes null.
inline bool has_op(const Column* ops, Row row, std::string_view word) {
  return ops != nullptr && !ops->is_null(row) && same_name(ops->values<std::string_view>()[row], word);
}

inline constexpr std::string_view delete_op = "delete";
inline bool is_delete(const Column* ops, Row row) { return has_op(ops, row, delete_op); }

}  // namespace weir
