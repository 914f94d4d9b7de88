#pragma once

#include "executor/format/decoded_rows.h"
#include "executor/format/field_index.h"
#include "planner/catalog/definitions.h"

namespace weir {

/// What a key of JSON can name: a column, or a field of one. The root stands for the whole row.
struct JsonTarget {
  /// `schema` must outlive the result.
  static JsonTarget root_of(const InputSchema& schema) {
    JsonTarget root;
    root.add_fields(schema.fields, 0);
    if (schema.ends_with_op && !root.by_name.find(deleted_field))
      root.by_name.add(deleted_field, root.fields.size() - 1);
    return root;
  }

  const JsonTarget* find(std::string_view key) const {
    const std::optional<size_t> found = by_name.find(key);
    return found ? &fields[*found] : nullptr;
  }

  bool is_row() const { return field->type.is(TypeKind::row); }

  void add_fields(const Schema& schema, size_t first_leaf) {
    for (const Field& each : schema) {
      by_name.add(each.name, fields.size());
      fields.emplace_back(JsonTarget{&each, first_leaf}).add_fields(each.type.fields, first_leaf + 1);
      first_leaf += leaf_count(each.type);
    }
  }

  const Field* field = nullptr;
  size_t leaf = 0;
  std::vector<JsonTarget> fields{};
  FieldIndex by_name{};
};

/// Objects that lie deeper than this are surveyed as a whole, and not key by key.
inline constexpr size_t deepest_surveyed_object = 32;

}  // namespace weir
