#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

namespace weir {

/// Typed places in an entry, handed out by `StateLayout`.
template <class T>
struct FieldSlot {
  uint32_t offset = 0;
};
enum class BlobSlot : uint32_t {};
enum class MemberSet : uint32_t {};

/// What each entry of a table holds beside its key. A new entry is all zeros, with empty blobs and sets.
struct StateLayout {
  /// Keys up to this size lie in the entry itself.
  size_t key_bytes = 0;
  /// Whether entries can be scheduled in the table's time index.
  bool timed = false;
  /// Trades some speed for memory.
  bool compact = false;

  uint32_t field_bytes = 0;
  uint32_t blobs = 0;
  uint32_t member_sets = 0;
  /// The last blob lies in the entry itself while it is no longer than this, a multiple of 8.
  uint32_t last_blob_room = 0;

  /// A plain value of fixed size.
  template <class T>
  FieldSlot<T> add_field() {
    return {std::exchange(field_bytes, field_bytes + static_cast<uint32_t>(sizeof(T)))};
  }

  /// Bytes of any size.
  BlobSlot add_blob() { return BlobSlot{blobs++}; }

  /// A multiset of values, each of which is an entry of its own.
  MemberSet add_member_set() { return MemberSet{member_sets++}; }
};

}  // namespace weir
