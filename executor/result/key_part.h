#pragma once

#include "executor/column/row_encoding.h"

namespace weir {

/// Some of the values that make up the encoded keys of a result.
struct KeyPart {
  /// For each value of a key: how it is stored, and whether it is in the part.
  std::vector<std::pair<Storage, bool>> values;

  bool operator==(const KeyPart&) const = default;
  bool is_whole() const { return std::ranges::all_of(values, &std::pair<Storage, bool>::second); }

  /// Splits a key into the part and the rest.
  std::pair<std::string, std::string> split(std::string_view key) const {
    std::pair<std::string, std::string> halves;
    for (const auto& [storage, is_in_part] : values)
      (is_in_part ? halves.first : halves.second) += take_bytes(key, storage);
    return halves;
  }

  std::string join(std::string_view part, std::string_view rest) const {
    std::string key;
    for (const auto& [storage, is_in_part] : values) key += take_bytes(is_in_part ? part : rest, storage);
    return key;
  }

 private:
  static std::string_view take_bytes(std::string_view& bytes, Storage storage) {
    const std::string_view before = bytes;
    with_storage(storage, [&bytes]<class T>(T) { take_value<T>(bytes); });
    return before.substr(0, before.size() - bytes.size());
  }
};

/// Selects the rows of a result whose key part has one of the given values. A row's key never changes, so a row never
/// enters or leaves a selection.
struct KeySelection {
  KeyPart part;
  /// The leaves of that part.
  std::vector<size_t> leaves;
  /// The wanted values of the part, encoded and sorted.
  std::vector<std::string> values;

  bool has(std::string_view key) const { return std::ranges::binary_search(values, part.split(key).first); }
};

}  // namespace weir
