#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "executor/column/byte_codec.h"
#include "executor/state/state_layout.h"
#include "parser/value/instant.h"

namespace weir {

/// An entry in its stored form, which docs/storage.md describes. It refers to bytes that it does not own.
class StoredEntry {
 public:
  /// What a timed entry holds while it is not scheduled.
  static constexpr Instant unscheduled = start_of_time;

  StoredEntry(const StateLayout& layout, std::string_view key, std::string_view value) : key_(key) {
    ByteReader in(value);
    fields_ = in.raw(layout.field_bytes);
    if (layout.timed) due_ = in.fixed<Instant>();
    blobs_ = in.rest();
    for (uint32_t blob = 0; blob < layout.blobs; ++blob) in.text();
    in.expect_end();
  }

  std::string_view key() const { return key_; }
  std::string_view fields() const { return fields_; }
  Instant due() const { return due_; }

  template <class T>
  T get(FieldSlot<T> field) const {
    return load<T>(fields_.data() + field.offset);
  }

  std::string_view blob(BlobSlot slot) const {
    ByteReader in(blobs_);
    for (uint32_t skipped = 0; skipped < static_cast<uint32_t>(slot); ++skipped) in.text();
    return in.text();
  }

 private:
  std::string_view key_;
  std::string_view fields_;
  Instant due_ = unscheduled;
  std::string_view blobs_;
};

/// An entry as `StateTable::copy_entry` writes it. It refers to bytes that it does not own.
struct CopiedEntry {
  /// Takes the next entry from `in`.
  explicit CopiedEntry(ByteReader& in) : key(in.text()), value(in.text()) {}

  StoredEntry decode(const StateLayout& layout) const { return {layout, key, value}; }

  std::string_view key;
  std::string_view value;
};

/// Gives the entries that a table had at one moment. Each is valid until the next call. Any one thread may call it.
using EntryCursor = std::function<std::optional<StoredEntry>()>;

/// Returns a cursor over entries that `StateTable::copy_entry` has written one after another.
inline EntryCursor entries_in(const StateLayout& layout, std::string copies) {
  const auto bytes = std::make_shared<const std::string>(std::move(copies));
  return [layout, bytes, in = ByteReader(*bytes)]() mutable -> std::optional<StoredEntry> {
    if (in.rest().empty()) return std::nullopt;
    return CopiedEntry(in).decode(layout);
  };
}

}  // namespace weir
