#pragma once

#include <atomic>
#include <memory>
#include <stdexcept>

#include "executor/expression/characters.h"
#include "executor/format/decoded_rows.h"
#include "executor/platform/file_system.h"

namespace weir {

/// What is wrong with a binary file or message. The text is the rest of a sentence that starts with the file's name.
struct BrokenBytes : std::runtime_error {
  explicit BrokenBytes(const std::string& fault, ErrorCode error = ErrorCode::bad_row)
      : std::runtime_error(fault), code(error) {}

  ErrorCode code;
};

inline BrokenBytes damaged(const std::string& how) { return BrokenBytes("is damaged: " + how); }

/// `what` is such as `a page`.
inline BrokenBytes too_large(std::string_view what, size_t most, std::string_view flag) {
  return BrokenBytes(fmt::format("has {} that is over the limit of {} ({})", what, size_text(most), flag),
                     ErrorCode::limit);
}

inline BrokenBytes lacking_type(const std::string& column, std::string_view type) {
  return BrokenBytes(fmt::format("has the column {}, whose type {} Weir lacks; leave it out, as with SELECT * EXCLUDE",
                                 shown(column), type),
                     ErrorCode::unsupported);
}

/// Quicker than `is_valid_utf8` for a few letters of ASCII.
inline bool is_text(std::string_view bytes) {
  unsigned all = bytes.size() > 32 ? 0x80 : 0;
  for (size_t i = 0; all < 0x80 && i < bytes.size(); ++i) all |= static_cast<uint8_t>(bytes[i]);
  return all < 0x80 || is_valid_utf8(bytes);
}

/// A few bytes can stand for very many values. This counts the memory of what is decoded at once. Threads can share it.
class DecodingAllowance {
 public:
  explicit DecodingAllowance(const Limits& limits) : most_(4 * std::max(limits.body_bytes, size_t{16} << 20U)) {}

  void spend(size_t bytes) {
    if (spent_.fetch_add(bytes) + bytes > most_) throw too_large("a stretch of rows", most_, "4 times --max-body-size");
  }
  size_t spent() const { return spent_; }
  /// While the result lives, this thread's text is counted too.
  TextWatch watch_text() {
    return TextWatch([this](size_t bytes, size_t /*column_bytes*/) { spend(bytes); });
  }

 private:
  size_t most_;
  std::atomic<size_t> spent_ = 0;
};

/// A file that says which columns it has. Its calls throw `BrokenBytes`. For one thread at a time.
class TypedFile {
 public:
  virtual ~TypedFile() = default;

  /// Returns the columns with Weir's nearest types. A column whose type Weir lacks is a `STRING` that cannot be read.
  virtual const Schema& columns() const = 0;

  /// Chooses what to read. Call it before the first `read`. Both arguments refer to the leaves of `columns`.
  virtual void select(std::vector<bool> wanted, std::vector<ValueRange> ranges) = 0;

  /// Returns dense batches of about `bytes` in all, or none at the end. Each stamp has the number of the first row.
  virtual std::vector<Batch> read(size_t bytes, TaskRunner& runner) = 0;
};

/// Each takes only the zone, the limits and the size of batches from `schema`, which must outlive it.
std::unique_ptr<TypedFile> open_parquet(std::unique_ptr<InputFile> file, const InputSchema& schema);
std::unique_ptr<TypedFile> open_avro(std::unique_ptr<InputFile> file, const InputSchema& schema);

}  // namespace weir
