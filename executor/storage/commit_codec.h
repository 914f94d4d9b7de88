#pragma once

#include "executor/storage/commit.h"

/// The stored form of commits, which docs/storage.md describes. Decoding throws `DamagedRecord`.
namespace weir {

inline constexpr uint32_t log_format_version = 1;

struct DamagedRecord : std::exception {};

/// The clock, the definition, and which streams have an update.
std::string encode_commit(const Commit& commit);
/// The updates have only their `stream`.
Commit decode_commit(std::string_view bytes, LogPosition position);

std::string encode_update(const StreamUpdate& update, Instant clock);
std::pair<StreamUpdate, Instant> decode_update(std::string_view bytes, StreamId stream, LogPosition position);

}  // namespace weir
