#pragma once

#include "executor/format/decoded_rows.h"
#include "executor/platform/task_runner.h"

namespace weir {

/// One pass over one partition. For one thread at a time.
class PartitionReader {
 public:
  virtual ~PartitionReader() = default;

  /// The next rows, perhaps none; nothing at the end. Their origins are valid until the next call.
  virtual std::optional<DecodedRows> read(TaskRunner& runner) = 0;
};

/// Input that ends. Threads can share it.
class FiniteSource {
 public:
  virtual ~FiniteSource() = default;

  /// Their names, in the order that breaks ties. Throws a UserError if the input cannot be found.
  virtual std::vector<std::string> partitions() const = 0;

  /// `schema` must outlive the reader, which is one of `readers` that share the memory for reading.
  virtual std::unique_ptr<PartitionReader> open(const std::string& partition, const InputSchema& schema,
                                                size_t readers) const = 0;

  /// Whether it can be read more than once.
  virtual bool is_repeatable() const = 0;
};

/// Input that goes on. For one thread.
class LiveSource {
 public:
  virtual ~LiveSource() = default;

  /// The rows that are due, after the `offset` rows that it has given in all runs so far. Never waits.
  virtual DecodedRows poll(const InputSchema& schema, uint64_t offset, Instant now) = 0;
};

/// One of the two is set.
struct Source {
  std::shared_ptr<const FiniteSource> finite;
  std::shared_ptr<LiveSource> live;
};

}  // namespace weir
