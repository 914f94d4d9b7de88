#include "executor/runtime/sinks/row_tally.h"

namespace weir {
namespace {

RowDigest digest_of(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return {hash.low64, hash.high64};
}

std::string_view as_key(const RowDigest& row) { return {reinterpret_cast<const char*>(&row), sizeof row}; }

}  // namespace

RowDigest RowDigest::of_key(const StoredRow& row) { return digest_of(row.key); }

RowDigest RowDigest::of_cells(std::span<const std::optional<std::string>> cells) {
  ByteWriter out;
  for (const std::optional<std::string>& cell : cells) {
    out.flag(cell.has_value());
    if (cell) out.text(*cell);
  }
  return digest_of(out.bytes());
}

void RowTally::spill_now_and_then() {
  if (++uses_ % StateTable::chunk_entries == 0) state_.relieve();
}

RowTally::Entry RowTally::get(const RowDigest& row) {
  spill_now_and_then();
  const EntryId found = rows_.find(as_key(row));
  return found == no_entry ? Entry{} : rows_.get(found, entry_);
}

void RowTally::set(const RowDigest& row, const Entry& entry) {
  spill_now_and_then();
  rows_.set(rows_.insert(as_key(row)).entry, entry_, entry);
}

RowTally::Copy RowTally::copy() {
  return [next = rows_.snapshot(false), slot = entry_](const Visitor& visit) {
    while (const std::optional<StoredEntry> stored = next())
      visit(ByteReader(stored->key()).fixed<RowDigest>(), stored->get(slot));
  };
}

void RowTally::add_all(const Copy& other) {
  other([this](const RowDigest& row, const Entry& entry) { set(row, entry); });
}

}  // namespace weir
