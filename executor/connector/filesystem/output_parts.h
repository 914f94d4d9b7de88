#pragma once

#include <map>

#include "executor/connector/sink.h"
#include "executor/platform/file_system.h"

namespace weir {

/// Where a file sink's rows end.
struct OutputEnd {
  /// Names the rows that have been appended since the output was last begun.
  std::string run;
  uint64_t part = 1;
  uint64_t size = 0;
  /// Of the first and last bytes of that part up to there.
  uint64_t fingerprint = 0;

  std::string text() const;
  static OutputEnd from(const std::string& text);
};

/// What a hidden file beside the output says: that up to `end` it has the rows of `position`.
struct Ledger {
  /// Whether a sink may have written past `end`. Version 1 does not say.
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
  /// Those that have any bytes, whatever their format.
  std::multimap<uint64_t, std::filesystem::path> present() const;

  uint64_t size_of(uint64_t part) const;
  uint64_t fingerprint_of(const OutputEnd& end) const;
  /// Whether its part starts as it did, or has been taken away or emptied.
  bool reaches(const OutputEnd& end) const {
    return size_of(end.part) == 0 || (size_of(end.part) >= end.size && fingerprint_of(end) == end.fingerprint);
  }

  std::filesystem::path ledger_path() const { return hidden("weir"); }
  std::optional<Ledger> read_ledger() const;
  /// Always of one size, and short enough for a disk to write whole.
  static std::string ledger_text(const Ledger& ledger);

  /// Counts the rows in all parts. With `has_header`, the first line of each is none.
  uint64_t count_rows(bool is_csv, bool has_header) const;
  bool ends_with_line_end(uint64_t part) const;
  /// Deletes everything after `end`.
  void cut_to(const OutputEnd& end) const;
  /// Copies what its part has after `end` to a hidden file, where it stays for good.
  void keep_tail(const OutputEnd& end) const;

 private:
  std::filesystem::path hidden(std::string_view name) const;

  PathPolicy paths_;
  std::filesystem::path path_;
  std::string extension_;
};

}  // namespace weir
