#pragma once

#include "executor/column/byte_codec.h"
#include "executor/storage/commit.h"

/// The stored form of commits, which docs/storage.md describes. Decoding throws `DamagedRecord`.
namespace weir {

inline constexpr uint32_t log_format_version = 3;
/// Records of this version are read as they are, so a log can have both kinds.
inline constexpr uint32_t first_released_log_version = 2;

void write(ByteWriter& out, const Definition& definition);
void write(ByteWriter& out, const PartitionState& partition);
void write(ByteWriter& out, const RejectedRow& row);
void write(ByteWriter& out, const Receipt& receipt);
Definition read_definition(ByteReader& in);
/// Reads the shorter form that definitions of dialect 1 were stored in.
Definition read_first_definition(ByteReader& in);
PartitionState read_partition(ByteReader& in);
RejectedRow read_rejected_row(ByteReader& in);
Receipt read_receipt(ByteReader& in);

/// Encodes all of a commit but its updates, of which it notes only the streams.
std::string encode_commit(const Commit& commit);
/// In the result's updates, only `stream` is set.
Commit decode_commit(std::string_view bytes, LogPosition position);

/// The size of an update's values and rejected rows, before compression. Writing it and reading it back does not change
/// that size.
uint64_t stored_bytes(const StreamUpdate& update);

std::string encode_update(const StreamUpdate& update, Instant clock);
std::pair<StreamUpdate, Instant> decode_update(std::string_view bytes, StreamId stream, LogPosition position);

}  // namespace weir
