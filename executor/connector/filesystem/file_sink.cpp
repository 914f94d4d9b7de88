#include <fmt/core.h>

#include <fstream>

#include "executor/connector/connectors.h"
#include "executor/connector/filesystem/output_file.h"
#include "executor/connector/filesystem/output_parts.h"
#include "executor/connector/row_format.h"
#include "parser/value/text.h"

namespace weir {
namespace {

namespace fs = std::filesystem;

/// Nothing for a folder.
std::optional<TextFormat> format_by_name(const fs::path& path) {
  const std::string extension = lower_case(path.extension().string());
  if (extension == ".csv") return TextFormat::csv;
  if (extension == ".json" || extension == ".jsonl" || extension == ".ndjson") return TextFormat::json;
  return extension == ".txt" || extension == ".log" ? std::optional{TextFormat::raw} : std::nullopt;
}

std::string checked_path(const Options& options) {
  std::string path = local_path(options.required("path"));
  if (path == "-")
    throw options.error("path", "a file sink cannot write to standard output", "use SELECT, or the connector 'print'");
  if (path.find_first_of("*?") != std::string::npos || path.find("://") != std::string::npos || path.ends_with(".gz"))
    throw options.error("path", "a sink's 'path' must be a local file or folder, and is not compressed");
  return path;
}

template <class Work>
auto naming_files(Work work) try {
  return work();
} catch (const fs::filesystem_error& error) {
  throw UserError(ErrorCode::io, fmt::format("cannot write '{}': {}", error.path1().string(), error.code().message()));
}

/// Rows are appended and synced, and then the ledger. What a crash leaves past the ledger's end is cut off.
class FileSink final : public Sink {
 public:
  FileSink(const SinkDefinition& sink, const ConnectorContext& context)
      : path_(checked_path(sink.options)),
        place_(context.paths.base / path_),
        format_(sink, "format", format_by_name(path_).value_or(TextFormat::json)),
        parts_(context.paths, path_,
               format_by_name(path_) ? ""
                                     : std::array{"", "jsonl", "csv", "txt"}.at(static_cast<size_t>(format_.format()))),
        most_bytes_(sink.options.size("sink.rolling-policy.file-size").value_or(uint64_t{128} << 20U)),
        most_time_(sink.options.duration("sink.rolling-policy.rollover-interval", std::chrono::minutes{30})
                       .value_or(forever)) {
    if (format_.format() == TextFormat::csv && (!sink.options.has("csv.header") || sink.options.flag("csv.header")))
      header_ = format_.csv_header() + '\n';
    for (const char* key : {"sink.rolling-policy.file-size", "sink.rolling-policy.rollover-interval"}) {
      if (sink.options.has(key) && !parts_.is_folder())
        throw sink.options.error(key, fmt::format("'{}' needs a 'path' that is a folder", key));
    }
  }

  SinkTraits traits() const override { return {(place_ / "").lexically_normal(), fmt::format("'{}'", path_)}; }

  std::optional<SinkPosition> open(const SinkControl& control) override {
    return naming_files([&]() -> std::optional<SinkPosition> {
      control_ = control;
      file_.reset();
      const std::optional<Ledger> found = parts_.read_ledger();
      if (const auto others = parts_.present(); !found && !others.empty()) {
        throw UserError(ErrorCode::already_exists,
                        fmt::format("'{}' exists, and no sink has written it", others.begin()->second.string()), {},
                        "move it away, or choose another 'path'");
      }
      // After a restore, the savepoint tells what the files should have.
      if (found && (!control.memory || found->position.history == control.ancestry.history)) check_reaches(found->end);
      ledger_file_.emplace(parts_.ledger_path());
      if (control.is_trial()) return std::nullopt;
      if (!ledger_file_->try_to_lock())
        throw UserError(ErrorCode::io, fmt::format("another process writes '{}'", path_));
      return take_up(found);
    });
  }

  void write(const ChangeSource& changes, const std::optional<Rebuild>& rebuild,
             const SinkPosition& position) override {
    naming_files([&] {
      if (rebuild) begin_run({position.history});
      notice_changes();
      const bool is_due =
          ledger_.end.size >= most_bytes_ ||
          std::chrono::duration_cast<Duration>(std::chrono::steady_clock::now() - part_begun_) >= most_time_;
      if (file_ && parts_.is_folder() && is_due) begin_part();
      store({position, append_all(changes)});
    });
  }

  void rest() override {
    naming_files([this] { notice_changes(); });
  }

  std::string bookmark() const override { return ledger_.end.text(); }

 private:
  /// Gives the new end. What a failure leaves is cut off at once, since it may be what has filled the disk.
  OutputEnd append_all(const ChangeSource& changes) try {
    OutputEnd end = ledger_.end;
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
    if (end.size != ledger_.end.size) end.fingerprint = parts_.fingerprint_of(end);
    return end;
  } catch (const std::exception&) {
    if (file_) file_->try_to_cut(ledger_.end.size);
    throw;
  }

  void notice_changes() {
    if (ledger_file_->has_moved())
      throw UserError(ErrorCode::io, fmt::format("'{}' was deleted", parts_.ledger_path().string()));
    if (!file_ || (!file_->has_moved() && parts_.size_of(ledger_.end.part) == ledger_.end.size)) return;
    check_reaches(ledger_.end);
    cut_to_ledger();
  }

  /// Brings the files to a known position, unless they are to be begun again.
  std::optional<SinkPosition> take_up(const std::optional<Ledger>& found) {
    std::optional<SinkPosition> remembered = control_.appended();
    if (!found) {
      if (remembered) begin_run(*remembered);
      return remembered;
    }
    ledger_ = *found;
    if (control_.is_own(found->position)) {
      cut_to_ledger();
      return found->position;
    }
    // A ledger has no generation while its files are being begun again.
    if (!remembered || found->position.generation == LogPosition{}) return std::nullopt;
    if (found->position.history == control_.ancestry.history) {
      // Its view has been replaced, and may have other columns.
      cut_to_ledger();
      if (parts_.is_folder() && ledger_.end.size > 0) begin_part();
      store({*remembered, ledger_.end});
      return remembered;
    }
    const OutputEnd saved = OutputEnd::from(control_.memory->bookmark);
    if (saved.run != found->end.run || !parts_.reaches(saved)) return std::nullopt;
    parts_.set_aside(saved, control_.ancestry);
    store({*remembered, saved});
    cut_to_ledger();
    return remembered;
  }

  void check_reaches(const OutputEnd& end) const {
    if (end.size > 0 && !parts_.reaches(end))
      throw UserError(ErrorCode::io,
                      fmt::format("'{}' is not as a sink has left it", parts_.path_of(end.part).string()), {},
                      "move it away");
  }

  void begin_run(const SinkPosition& position) {
    file_.reset();
    parts_.set_aside({}, control_.ancestry);
    store({position,
           {fmt::format("{}-{}-{}", position.history, static_cast<uint64_t>(control_.ancestry.end),
                        static_cast<uint64_t>(position.position))}});
  }

  /// Also for one file, which has been taken away or emptied.
  void begin_part() {
    file_.reset();
    store({ledger_.position, {ledger_.end.run, ledger_.end.part + (parts_.is_folder() ? 1 : 0)}});
  }

  void cut_to_ledger() {
    file_.reset();
    const OutputEnd& end = ledger_.end;
    const uint64_t size = parts_.size_of(end.part);
    if (size == 0 && end.size > 0) return begin_part();
    if (size == end.size) return;
    // With nothing before it, there is no telling that a sink has written it.
    end.size == 0 ? parts_.set_aside(end, control_.ancestry) : fs::resize_file(parts_.path_of(end.part), end.size);
  }

  void open_part(const OutputEnd& end) {
    const fs::path path = parts_.path_of(end.part);
    if (parts_.size_of(end.part) != end.size)
      throw UserError(ErrorCode::io, fmt::format("'{}' was changed by another program", path.string()));
    std::string start(header_.size(), '\0');
    if (end.size > 0 && (!std::ifstream(path).read(start.data(), std::ssize(start)) || start != header_))
      throw UserError(ErrorCode::io, fmt::format("'{}' has the header of other columns", path.string()), {},
                      "move it away");
    file_.emplace(path);
    part_begun_ = std::chrono::steady_clock::now();
  }

  /// A folder gets no part that has no rows.
  void append(std::string& text, OutputEnd& end) {
    if (text.empty() && parts_.is_folder()) return;
    if (!file_) open_part(end);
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

  SinkControl control_;
  std::optional<OutputFile> ledger_file_;
  Ledger ledger_;
  std::optional<OutputFile> file_;
  std::chrono::steady_clock::time_point part_begun_;
};

std::unique_ptr<Sink> make(const SinkDefinition& sink, const ConnectorContext& context) {
  return std::make_unique<FileSink>(sink, context);
}

}  // namespace

Connector file_sink_connector() {
  return {{"filesystem",
           ConnectorSignature::Role::sink,
           {"path", "format", "csv.header", "sink.rolling-policy.file-size", "sink.rolling-policy.rollover-interval"},
           ConnectorSignature::Takes::appends},
          nullptr,
          make};
}

}  // namespace weir
