#include <fmt/core.h>

#include <fstream>

#include "executor/connector/connectors.h"
#include "executor/connector/filesystem/folder_sink.h"
#include "executor/connector/filesystem/output_parts.h"
#include "executor/connector/row_format.h"
#include "executor/format/file_writer.h"
#include "executor/format/format.h"
#include "executor/platform/output_file.h"
#include "executor/platform/random_name.h"
#include "parser/value/text.h"

namespace weir {
namespace {

namespace fs = std::filesystem;

/// Nothing for a folder.
std::optional<FormatKind> format_by_name(const fs::path& path) {
  const std::string extension = lower_case(path.extension().string());
  if (extension == ".csv") return FormatKind::csv;
  if (extension == ".json" || extension == ".jsonl" || extension == ".ndjson") return FormatKind::json;
  return extension == ".txt" || extension == ".log" ? std::optional{FormatKind::raw} : std::nullopt;
}

std::string checked_path(const Options& options) {
  std::string path = local_path(options.required("path"));
  if (path == "-")
    throw options.error("path", "a file sink cannot write to standard output", "use SELECT, or the connector 'print'");
  if (path.find_first_of("*?") != std::string::npos || path.find("://") != std::string::npos || path.ends_with(".gz") ||
      path.ends_with(".zst"))
    throw options.error("path",
                        "a sink's 'path' must be a local file, a folder or a folder in S3, and is not compressed");
  return path;
}

/// Leaves out the ways in which programs differ when they save the same header of CSV.
std::string plainly_spelt(const std::string& text) {
  std::string plain = lower_case(replaced(text, "\r\n", "\n"));
  std::erase_if(plain, [](char c) { return c == '"' || c == ' '; });
  return plain;
}

template <class Work>
auto naming_files(Work work) try {
  return work();
} catch (const fs::filesystem_error& error) {
  throw UserError(ErrorCode::io, fmt::format("cannot write '{}': {}", error.path1().string(), error.code().message()));
}

/// Rows are appended and synced, and then the ledger. What a crash leaves past the ledger's end is cut off, and written
/// again.
class FileSink final : public Sink {
 public:
  FileSink(const SinkDefinition& sink, const ConnectorContext& context)
      : path_(checked_path(sink.options)),
        place_(context.paths.base / path_),
        format_(sink, "format", format_by_name(path_).value_or(FormatKind::json)),
        parts_(context.paths, path_,
               format_by_name(path_) ? "" : std::string(WritingRules(sink.options, "", FormatKind::json, {}).ending())),
        most_bytes_(sink.options.size("sink.rolling-policy.file-size").value_or(uint64_t{128} << 20U)),
        most_time_(sink.options.duration("sink.rolling-policy.rollover-interval", std::chrono::minutes{30})
                       .value_or(forever)) {
    if (format_.format() == FormatKind::avro_confluent)
      throw sink.options.error("format", "a schema registry is only for Kafka");
    if (format_.format() == FormatKind::csv && (!sink.options.has("csv.header") || sink.options.flag("csv.header")))
      header_ = format_.csv_header() + '\n';
    for (const char* key : {"sink.rolling-policy.file-size", "sink.rolling-policy.rollover-interval"}) {
      if (sink.options.has(key) && !parts_.is_folder())
        throw sink.options.error(key, fmt::format("'{}' needs a 'path' that is a folder", key));
    }
  }

  FileSink(const FileSink&) = delete;
  FileSink& operator=(const FileSink&) = delete;
  ~FileSink() override { try_to_rest(); }

  SinkTraits traits() const override {
    return {(place_ / "").lexically_normal(), fmt::format("'{}'", path_), SinkTraits::Holds::lines};
  }

  Target open(const SinkControl& control) override {
    return naming_files([&]() -> Target {
      file_.reset();
      ledger_file_.reset();
      is_trial_ = control.is_trial;
      if (!is_trial_ && fs::exists(parts_.ledger_path())) lock_ledger();
      ledger_ = parts_.read_ledger();
      if (ledger_ && !parts_.reaches(ledger_->end)) ledger_.reset();
      if (control.adds_to_rows && !parts_.is_folder()) check_can_append(1);
      return {ledger_ ? std::optional{ledger_->position} : std::nullopt, !has_rows()};
    });
  }

  void prepare(const std::optional<SinkPosition>& claim) override {
    naming_files([&] {
      if (is_trial_) return void(OutputFile(parts_.ledger_path()));
      if (!ledger_file_) lock_ledger();
      if (ledger_) settle_tail();
      if (claim) store({*claim, end_for_new_rows()});
    });
  }

  void write(const SinkWrite& write) override {
    naming_files([&] {
      if (write.sweep != nullptr) cut_to({random_name()});
      notice_changes();
      const Duration age = std::chrono::duration_cast<Duration>(std::chrono::steady_clock::now() - part_begun_);
      if (file_ && parts_.is_folder() && (ledger_->end.size >= most_bytes_ || age >= most_time_)) begin_part();
      const OutputEnd end = append_all(write.changes);
      store({write.position, end, ledger_->activity});
    });
  }

  void rest() override {
    naming_files([this] {
      notice_changes();
      if (ledger_->activity != Activity::idle) store({ledger_->position, ledger_->end});
    });
  }

  std::string bookmark() const override { return ledger_ ? ledger_->end.text() : ""; }

  void read(const RowVisit& rows) override {
    const uint64_t count =
        naming_files([this] { return parts_.count_rows(format_.format() == FormatKind::csv, !header_.empty()); });
    // A file with no rows that is not empty has a header of other columns, which is the user's too.
    for (uint64_t row = 0; row < std::max<uint64_t>(count, 1); ++row) rows.visit({});
  }

  bool rewind(const SinkMemory& memory) override {
    return naming_files([&] {
      const OutputEnd saved = OutputEnd::from(memory.bookmark);
      if (!ledger_ || saved.run != ledger_->end.run || !parts_.reaches(saved)) return false;
      cut_to(saved);
      return true;
    });
  }

 private:
  using Activity = Ledger::Activity;

  void lock_ledger() {
    if (ledger_file_.emplace(parts_.ledger_path()).try_to_lock()) return;
    ledger_file_.reset();
    throw UserError(ErrorCode::io, fmt::format("another process writes '{}'", path_));
  }

  void try_to_rest() noexcept try {
    if (ledger_file_ && ledger_ && ledger_->activity == Activity::writing &&
        parts_.size_of(ledger_->end.part) == ledger_->end.size)
      rest();
  } catch (const std::exception&) {
    return;
  }

  bool has_rows() const {
    const std::multimap<uint64_t, fs::path> present = parts_.present();
    if (parts_.is_folder() || present.empty()) return !present.empty();
    return parts_.size_of(1) != header_.size() || !can_append(1);
  }

  /// Whether rows of this sink can follow what the part holds, which may be a file that the user has saved.
  bool can_append(uint64_t part) const {
    std::string start(4 * header_.size() + byte_order_mark.size() + 1, '\0');
    start.resize(
        static_cast<size_t>(std::ifstream(parts_.path_of(part)).read(start.data(), std::ssize(start)).gcount()));
    if (start.starts_with(byte_order_mark)) start.erase(0, byte_order_mark.size());
    if (start.empty() || format_.format() == FormatKind::json) return start.empty() || start[0] == '{';
    return plainly_spelt(start + '\n').starts_with(plainly_spelt(header_));
  }

  void check_can_append(uint64_t part) const {
    if (can_append(part)) return;
    const std::string cause =
        header_.empty() ? "does not hold one JSON object a line"
                        : fmt::format(
                              "does not start with the line {}, so it has other columns, separators or line ends "
                              "than the sink's rows",
                              shown(trimmed(header_)));
    throw Obstacle(fmt::format("'{}' {}", parts_.path_of(part).string(), cause),
                   "move it away, or choose another 'path'");
  }

  /// Rows that follow others in a folder go to a part of their own, since they may have other columns.
  OutputEnd end_for_new_rows() const {
    OutputEnd end = ledger_ ? ledger_->end : OutputEnd{random_name()};
    const std::multimap<uint64_t, fs::path> present = parts_.present();
    if (!parts_.is_folder()) return extended(end);
    const uint64_t after_own = end.part + (end.size > 0 ? 1 : 0);
    return {end.run, std::max(after_own, present.empty() ? 1 : present.rbegin()->first + 1)};
  }

  /// Moves `end` to where its part really ends.
  OutputEnd extended(OutputEnd end) const {
    end.size = parts_.size_of(end.part);
    end.fingerprint = parts_.fingerprint_of(end);
    return end;
  }

  /// Deletes what follows `end`, as the user has said. The ledger has no position meanwhile, in case of a crash.
  void cut_to(const OutputEnd& end) {
    file_.reset();
    store({{}, end});
    parts_.cut_to(end);
  }

  /// Deals with what lies past the ledger's end when the sink starts. A crash may have left it, or the user added it.
  void settle_tail() {
    const OutputEnd end = ledger_->end;
    const uint64_t size = parts_.size_of(end.part);
    if (size == 0 && end.size > 0) return begin_part();
    if (size == end.size) return;
    if (ledger_->activity == Activity::idle && (end.size == 0 || parts_.ends_with_line_end(end.part)))
      return store({ledger_->position, extended(end)});
    // With nothing before it, there is no telling that the part is still the one which the sink was writing.
    if (ledger_->activity != Activity::writing || end.size == 0) parts_.keep_tail(end);
    fs::resize_file(parts_.path_of(end.part), end.size);
  }

  void notice_changes() {
    const OutputEnd& end = ledger_.value().end;
    if (ledger_file_->has_moved())
      throw UserError(ErrorCode::io, fmt::format("'{}' was deleted", parts_.ledger_path().string()));
    const uint64_t size = parts_.size_of(end.part);
    if (size == end.size && (!file_ || !file_->has_moved())) return;
    if (!parts_.reaches(end))
      throw UserError(ErrorCode::io,
                      fmt::format("'{}' was changed by another program", parts_.path_of(end.part).string()));
    file_.reset();
    // The user has taken the part away, or has added lines, which stay.
    size == 0 && end.size > 0 ? begin_part() : store({ledger_->position, extended(end)});
  }

  /// Also for one file, which has been taken away or emptied.
  void begin_part() {
    file_.reset();
    store({ledger_->position, {ledger_->end.run, ledger_->end.part + (parts_.is_folder() ? 1 : 0)}});
  }

  /// Gives the new end. What a failure leaves is cut off at once, since it may be what has filled the disk.
  OutputEnd append_all(const ChangeSource& changes) try {
    OutputEnd end = ledger_->end;
    std::string text;
    while (const ChangeSetPtr set = changes()) {
      for_each_change(*set, [&](const Batch& batch, Row row, bool /*is_erased*/) {
        format_.append(text, batch, row);
        text += '\n';
      });
      if (text.size() >= size_t{1} << 20U) append(text, end);
    }
    append(text, end);
    if (file_) file_->sync();
    if (end.size != ledger_->end.size) end.fingerprint = parts_.fingerprint_of(end);
    return end;
  } catch (const std::exception&) {
    if (file_) file_->try_to_cut(ledger_->end.size);
    throw;
  }

  /// A folder gets no part that has no rows.
  void append(std::string& text, OutputEnd& end) {
    if (text.empty() && (parts_.is_folder() || end.size > 0)) return;
    if (!file_) {
      check_can_append(end.part);
      if (end.size > 0 && !parts_.ends_with_line_end(end.part)) text.insert(0, "\n");
      file_.emplace(parts_.path_of(end.part));
      part_begun_ = std::chrono::steady_clock::now();
    }
    if (ledger_->activity != Activity::writing) store({ledger_->position, ledger_->end, Activity::writing});
    if (end.size == 0) text.insert(0, header_);
    file_->write(end.size, text);
    end.size += text.size();
    text.clear();
  }

  void store(const Ledger& ledger) {
    ledger_file_->write(0, OutputParts::ledger_text(ledger));
    ledger_file_->sync();
    ledger_ = ledger;
  }

  std::string path_;
  fs::path place_;
  RowFormat format_;
  std::string header_;
  OutputParts parts_;
  uint64_t most_bytes_;
  Duration most_time_;

  bool is_trial_ = false;
  std::optional<OutputFile> ledger_file_;
  /// Unset while no ledger describes the files as they are.
  std::optional<Ledger> ledger_;
  std::optional<OutputFile> file_;
  std::chrono::steady_clock::time_point part_begun_;
};

std::unique_ptr<Sink> make(const SinkDefinition& sink, const ConnectorContext& context) {
  if (writes_whole_files(sink.options)) return make_folder_sink(sink, context);
  if (sink.options.has("parquet.compression"))
    throw sink.options.error("parquet.compression", "'parquet.compression' needs the format 'parquet'");
  return std::make_unique<FileSink>(sink, context);
}

}  // namespace

Connector file_sink_connector() {
  return {{"filesystem",
           ConnectorSignature::Role::sink,
           {"path", "format", "csv.header", "parquet.compression", std::string(ast::partition_option),
            "sink.rolling-policy.file-size", "sink.rolling-policy.rollover-interval"},
           ConnectorSignature::Takes::appends,
           false,
           true},
          nullptr,
          make};
}

}  // namespace weir
