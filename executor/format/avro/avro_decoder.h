#pragma once

#include "executor/format/avro/avro_schema.h"
#include "executor/format/avro/flat_records.h"
#include "executor/format/typed/byte_input.h"

namespace weir {

/// Reads values in Avro's binary encoding, one after another. It throws `BrokenBytes`. For one thread.
class AvroDecoder {
 public:
  /// It takes the zone and the limits from `schema`, which must outlive it.
  AvroDecoder(std::string_view bytes, const InputSchema& schema) : in_(bytes), schema_(schema) {}

  bool is_at_end() const { return in_.size() == 0; }

  /// Decodes a record into one row of the leaves of its fields. It passes over those that are null.
  void take_fields(const AvroType& record, const FlatRecords& shortcut, Column* const* leaves, Row row) {
    const size_t size = shortcut.take(in_.rest(), leaves, row);
    size > 0 ? void(in_.take(size)) : void(take_parts(record, leaves, row));
  }

  /// Spells a value as Weir prints its type.
  void append_json(std::string& out, const AvroType& type, size_t depth = 0);
  /// The same for a record, with only the fields for which `is_wanted` holds.
  void append_fields(std::string& out, const AvroType& record, const std::function<bool(const std::string&)>& is_wanted,
                     size_t depth = 0);

  /// The branch of a choice that the next value has, and otherwise `type` itself.
  const AvroType& branch_of(const AvroType& type) {
    if (!type.is(AvroType::Kind::choice)) return type;
    const auto index = static_cast<uint64_t>(in_.zigzag());
    if (index >= type.parts.size()) refuse_index();
    return *type.parts[index];
  }

 private:
  [[noreturn]] static void refuse_index();
  Column* const* take_parts(const AvroType& record, Column* const* leaves, Row row);
  void take_column(const AvroType& type, const std::string& name, Column& leaf, Row row);
  void skip(const AvroType& type, size_t depth);
  void append_nested(std::string& out, const AvroType& type);
  void append_collection(std::string& out, const AvroType& type);
  void check_size(const std::string& out, size_t depth) const;
  std::string_view take_bytes(const AvroType& type);
  std::string_view take_text(const AvroType& type);
  template <class Take>
  void for_each_item(Take take);
  template <class Take>
  void take_scalar(const AvroType& type, Take take);

  ByteInput in_;
  const InputSchema& schema_;
  std::string text_;
  std::string bytes_;
};

}  // namespace weir
