#pragma once

#include <absl/container/flat_hash_map.h>

#include "parser/value/sql_type.h"
#include "parser/value/text.h"

namespace weir {

/// Finds a field by its name as `find_field` does, in constant time. `fields` must outlive it.
class FieldIndex {
 public:
  FieldIndex() = default;
  explicit FieldIndex(const Schema& fields) : exact_(fields.size()), lowered_(fields.size()) {
    for (size_t i = 0; i < fields.size(); ++i) add(fields[i].name, i);
  }

  /// `name` must outlive it.
  void add(std::string_view name, size_t field) {
    exact_.emplace(name, field);
    const auto [found, is_new] = lowered_.emplace(lower_case(name), field);
    if (!is_new) found->second.reset();
  }

  std::optional<size_t> find(std::string_view name) const {
    if (const auto found = exact_.find(name); found != exact_.end()) return found->second;
    const auto found = lowered_.find(lower_case(name));
    return found != lowered_.end() ? found->second : std::nullopt;
  }

 private:
  absl::flat_hash_map<std::string_view, size_t, std::hash<std::string_view>, std::equal_to<>> exact_;
  /// Empty for a name that several fields have.
  absl::flat_hash_map<std::string, std::optional<size_t>> lowered_;
};

}  // namespace weir
