#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>

#include "executor/column/byte_codec.h"

namespace weir {

/// Writes to a store, to be applied in order.
class StoreBatch {
 public:
  enum class Op : uint8_t { put, erase, erase_prefix };
  /// The whole key is `prefix` and then `key`. The views point into the batch.
  using Visitor = std::function<void(Op op, std::string_view prefix, std::string_view key, std::string_view value)>;

  /// Puts `prefix` before the keys of the writes that follow. The batch stores it only once.
  void set_prefix(std::string_view prefix);
  void add(Op op, std::string_view key, std::string_view value = {});

  void for_each(const Visitor& visit) const;
  void reserve(size_t bytes) { writer_.reserve(bytes); }

  size_t bytes() const { return writer_.bytes().size(); }
  bool empty() const { return bytes() == 0; }

 private:
  ByteWriter writer_;
  std::optional<std::string> new_prefix_;
};

/// Takes writes a batch at a time.
using BatchSink = std::function<void(StoreBatch)>;

/// Sorted keys and their values, of which checkpoints are made. Thread-safe; failures are UserErrors with the code
/// `storage`.
class Store {
 public:
  /// Sees the store as it was when the cursor was made, and may outlive it.
  class Cursor {
   public:
    virtual ~Cursor() = default;

    /// Goes to the first record, or the next. Returns false after the last.
    virtual bool next() = 0;
    virtual std::string_view key() const = 0;
    virtual std::string_view value() const = 0;
  };

  virtual ~Store() = default;

  /// A folder on the same disk, for files that need not outlive the process.
  virtual std::filesystem::path scratch_folder() const = 0;

  virtual std::optional<std::string> get(std::string_view key) = 0;
  /// The records whose keys start with `prefix`, from `prefix + from` on.
  virtual std::unique_ptr<Cursor> scan(std::string_view prefix, std::string_view from) = 0;

  /// The writes need not survive a crash. Batches that have failed can be written again. One call must not put a key
  /// and then erase it by prefix.
  virtual void write(std::span<const StoreBatch> batches) = 0;
  /// Atomically makes the present contents a checkpoint, which is what the store has when it is next opened. If
  /// `verify` is set, it is first given the new checkpoint, opened again. If it throws, the last checkpoint stays.
  virtual void persist(uint64_t checkpoint, const std::function<void(Store& written)>& verify) = 0;

  /// If erased records take most of the store's disk space, this compacts the store and returns true. It can be slow.
  /// The space is freed only when the next checkpoint replaces the last.
  virtual bool reclaim() = 0;
};

/// The least key after all that start with `prefix`; empty if there is none.
std::string after_prefix(std::string_view prefix);

}  // namespace weir
