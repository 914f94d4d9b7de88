#pragma once

#include <map>

#include "executor/connector/sink.h"
#include "executor/platform/file_system.h"
#include "executor/platform/path_policy.h"

namespace weir {

/// Where a file sink's rows end.
struct OutputEnd {
  /// A random name that changes whenever the output is started afresh.
  std::string run;
  uint64_t part = 1;
  uint64_t size = 0;
  /// A hash of the first and last bytes of the part, up to `size`.
  uint64_t fingerprint = 0;

  std::string text() const;
  static OutputEnd from(const std::string& text);
};

/// The content of a hidden file beside the output. It says that the output up to `end` holds the rows of `position`.
struct Ledger {
  /// Whether a sink may have written past `end`. A ledger of version 1 gives `unknown`.
  enum class Activity : uint8_t { idle, writing, unknown };

  SinkPosition position;
  OutputEnd end;
  Activity activity = Activity::idle;
};

/// The files of one sink: numbered parts in a folder, or else one file. Failures are UserErrors or filesystem errors.
class OutputParts {
 public:
  /// With no `extension`, the path is the one file.
  OutputParts(PathPolicy paths, const std::string& path, std::string extension);

  bool is_folder() const { return !extension_.empty(); }
  std::filesystem::path path_of(uint64_t part) const;
  /// Returns the parts that are not empty, whatever their format.
  std::multimap<uint64_t, std::filesystem::path> present() const;

  uint64_t size_of(uint64_t part) const;
  uint64_t fingerprint_of(const OutputEnd& end) const;
  /// Whether the part still has the same bytes up to `end`. It is also true if the part was removed or emptied.
  bool reaches(const OutputEnd& end) const {
    return size_of(end.part) == 0 || (size_of(end.part) >= end.size && fingerprint_of(end) == end.fingerprint);
  }

  std::filesystem::path ledger_path() const { return hidden("weir"); }
  std::optional<Ledger> read_ledger() const;
  /// The text always has the same size, and is short enough for a disk to write atomically.
  static std::string ledger_text(const Ledger& ledger);

  /// Counts the rows in all parts. With `has_header`, the first line of each part is not counted.
  uint64_t count_rows(bool is_csv, bool has_header) const;
  bool ends_with_line_end(uint64_t part) const;
  /// Deletes everything after `end`.
  void cut_to(const OutputEnd& end) const;
  /// Copies the bytes after `end` to a hidden file, which is never deleted.
  void keep_tail(const OutputEnd& end) const;

 private:
  std::filesystem::path hidden(std::string_view name) const;

  PathPolicy paths_;
  std::filesystem::path path_;
  std::string extension_;
};

}  // namespace weir
