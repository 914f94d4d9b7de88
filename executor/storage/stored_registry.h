#pragma once

#include <optional>
#include <string>
#include <vector>

#include "executor/connector/sink.h"
#include "executor/storage/commit.h"
#include "executor/storage/lineage.h"
#include "planner/catalog/stand_ins.h"

namespace weir {

/// The version of checkpoints and savepoints, and the first that a release has written. docs/storage.md describes them.
inline constexpr uint32_t state_format_version = 4;
inline constexpr uint32_t first_released_state_version = 3;

/// Entries and views refer to earlier ones by number, counting from 1. The number 0 means none.
using RecordNumber = uint32_t;

/// Says what the state under one name means. See planner/plan/signatures.h.
struct StateSignature {
  /// In the keys of that state, this name follows the prefix of the view or stream.
  std::string owner;
  std::string text;
};

struct StoredDefinition {
  Definition origin;
  std::vector<RecordNumber> reads;
  ast::ObjectKind kind{};
  std::string name{};
  std::optional<PlanOutline> outline{};
};

struct StoredView {
  struct Input {
    /// Zero unless the input is a stream.
    StreamId stream{};
    InputGap gap;
    bool ends = false;
    RecordNumber view = 0;
  };

  RecordNumber entry = 0;
  std::string prefix;
  std::vector<Input> inputs{};
  RecordNumber predecessor = 0;
  /// What `LiveView::save` wrote.
  std::string own{};
  /// One for each step that has state.
  std::vector<StateSignature> steps{};
  /// The layout signature of the tables that hold the view's rows.
  std::string row_layout{};
  /// Why the view is held, if it is.
  std::optional<std::string> hold{};
  /// As `LiveView::partial_until`. An older format leaves it to be worked out from the inputs' gaps.
  std::optional<Instant> partial_until{};
};

struct StoredObject {
  RecordNumber entry = 0;
  LogPosition created_at{};
  RecordNumber view = 0;
  /// The prefix of the state of a stream or sink. It is empty for a sink that has none yet.
  std::string prefix{};
  /// For a stream: what `Stream::save` wrote, and its signature.
  std::string own{};
  std::string signature{};
  std::optional<SinkRecord> sink{};
};

/// Everything that a checkpoint or savepoint holds outside the tables of state. It can be read with no planner.
struct StoredRegistry {
  LogPosition position{};
  Instant clock;
  /// Whether it comes from a savepoint. Its definitions then have no folders.
  bool is_portable = false;
  Lineage lineage{};
  std::vector<StoredDefinition> entries{};
  /// Among them are views that have been replaced, and run on for their successors.
  std::vector<StoredView> views{};
  std::vector<StoredObject> objects{};
};

std::string encode_registry(const StoredRegistry& registry);
/// Throws `DamagedRecord` if the bytes are no registry, or if a number in it refers to nothing.
StoredRegistry decode_registry(std::string_view bytes);
/// Throws `DamagedRecord` if a number in the registry refers to nothing. Call it on one from an older format.
void check_references(const StoredRegistry& registry);

void write(ByteWriter& out, const std::optional<SinkMemory>& memory);

}  // namespace weir
