#pragma once

#include "executor/connector/kafka/client.h"
#include "planner/catalog/definitions.h"

namespace weir::kafka {

/// What the options of a Kafka stream say.
struct SourceSettings {
  /// Throws a UserError if the options are wrong.
  SourceSettings(const StreamDefinition& stream, const PathPolicy& paths);

  /// Where `'scan.startup.mode'` has a new stream begin in each partition, given their ends.
  Offsets first_offsets(Client& client, const Offsets& ends) const;

  std::vector<std::string> topics;
  /// These turn off the consumer's automatic commits and offset resets.
  Properties properties;
  Duration discovery_interval;

 private:
  enum class Start : uint8_t { earliest, latest, group, timestamp, specific };

  Start start_;
  /// Where to start in a partition for which the group or the list has no offset: 0 is `earliest`, 1 `latest` and 2
  /// `none`.
  size_t fallback_;
  int64_t start_millis_ = 0;
  Offsets specific_offsets_;
};

/// Returns the same partitions, each with `value` as its offset.
Offsets all_at(const Offsets& partitions, int64_t value);

}  // namespace weir::kafka
