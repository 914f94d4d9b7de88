#include "executor/connector/filesystem/folder_sink.h"

#include <fmt/format.h>

#include <charconv>
#include <sstream>

#include "executor/connector/filesystem/path_columns.h"
#include "executor/connector/position_text.h"
#include "executor/format/file_writer.h"
#include "executor/format/reading.h"
#include "executor/format/row_writer.h"
#include "executor/platform/random_name.h"

namespace weir {
namespace {

/// Which files hold the rows of a position: those of `run` whose number is below `next`.
struct FolderEnd {
  std::string run;
  uint64_t next = 1;

  std::string text() const { return fmt::format("{} {}", run, next); }

  static FolderEnd from(std::istream&& in) {
    FolderEnd end;
    in >> end.run >> end.next;
    return end;
  }
};

/// Each write makes new files, one for each partition that has rows, and then stores its position in a hidden file.
/// Files that a crash leaves beyond that position are deleted, and their rows are written again.
class FolderSink final : public Sink {
 public:
  FolderSink(const SinkDefinition& sink, const ConnectorContext& context)
      : sink_(sink),
        files_(context.files),
        paths_(context.paths),
        path_(local_path(sink.options.required("path"))),
        rules_(sink.options, "", FormatKind::json, sink.zone),
        partitions_(bind_listed_columns(sink.options, ast::partition_option, sink.shape.schema)),
        speller_(sink.shape.schema, sink.zone),
        most_bytes_(sink.options.size("sink.rolling-policy.file-size").value_or(uint64_t{64} << 20U)),
        pause_(sink.options.duration("sink.rolling-policy.rollover-interval", std::chrono::minutes{1})
                   .value_or(Duration{})) {
    const Options& options = sink.options;
    if (format_by_ending(path_) != FormatKind::detect || path_ == "-" ||
        path_.find_first_of("*?[") != std::string::npos || (path_.find("://") != std::string::npos && !is_in_s3(path_)))
      throw options.error(
          "path", "a sink that writes Parquet, Avro, partitions or to S3 needs the 'path' of a folder, and a 'format'",
          "COPY writes one file");
    for (size_t column = 0; column < sink.shape.schema.size(); ++column) {
      const Field& field = sink.shape.schema[column];
      const bool is_partition = std::ranges::count(partitions_, column) > 0;
      if (is_partition && field.type.is_nested())
        throw options.error(ast::partition_option,
                            fmt::format("{} is nested, so it cannot name a folder", shown(field.name)));
      for (size_t leaf = 0; !is_partition && leaf < leaf_count(field.type); ++leaf)
        leaves_.push_back(sink.shape.offsets[column] + leaf);
      if (!is_partition) columns_.push_back(field);
    }
    if (columns_.empty())
      throw options.error(ast::partition_option, "the files need a column that does not name a folder");
    make_file_writer(columns_, rules_, [](std::string_view) {});
  }

  SinkTraits traits() const override {
    return {.place = ((is_in_s3(path_) ? std::filesystem::path(path_) : paths_.base / path_) / "").lexically_normal(),
            .description = fmt::format("'{}'", path_),
            .holds = SinkTraits::Holds::lines,
            .is_remote = is_in_s3(path_),
            .pause = pause_,
            .most_commits_a_write = SIZE_MAX};
  }

  Target open(const SinkControl& control) override {
    is_trial_ = control.is_trial;
    ledger_ = read_ledger();
    std::istringstream in(ledger_);
    const std::optional<SinkPosition> position =
        ledger_.empty() ? std::nullopt
                        : std::optional{read_position_text(in, fmt::format("the file '{}'", ledger_path().string()))};
    end_ = position ? FolderEnd::from(std::move(in)) : FolderEnd{random_name()};
    return {position,
            std::ranges::all_of(parts(), [this](const std::filesystem::path& part) { return is_beyond(part, end_); })};
  }

  void prepare(const std::optional<SinkPosition>& claim) override {
    if (is_trial_) return void(files_->create(ledger_path()));
    cut_to(end_);
    if (claim || ledger_.empty()) store(claim.value_or(SinkPosition{}));
  }

  void write(const SinkWrite& write) override {
    if (read_ledger() != ledger_)
      throw UserError(ErrorCode::io,
                      fmt::format("'{}' was changed or deleted by another program", ledger_path().string()));
    if (write.sweep != nullptr) {
      store({});
      for (const std::filesystem::path& part : parts()) files_->remove(part);
    }
    std::map<std::string, std::vector<Batch>> waiting;
    size_t bytes = 0;
    while (const ChangeSetPtr set = write.changes()) {
      for (const Batch& batch : set->batches) sort_into(waiting, batch);
      bytes += count_bytes(set->batches);
      if (bytes < most_bytes_) continue;
      write_files(std::exchange(waiting, {}));
      bytes = 0;
    }
    write_files(waiting);
    store(write.position);
  }

  std::string bookmark() const override { return end_.text(); }

  void read(const RowVisit& rows) override {
    for (const std::filesystem::path& part : parts()) {
      for (size_t row = is_beyond(part, end_) ? 0 : count_rows_in(part); row > 0; --row) rows.visit({});
    }
  }

  bool rewind(const SinkMemory& memory) override {
    const FolderEnd saved = FolderEnd::from(std::istringstream(memory.bookmark));
    if (saved.run != end_.run || saved.next > end_.next) return false;
    end_ = saved;
    store({});
    cut_to(end_);
    return true;
  }

 private:
  static constexpr std::string_view prefix = "part-";

  std::filesystem::path place_of(const std::string& name) const {
    return paths_.locate(path_ + (path_.ends_with('/') ? "" : "/") + name);
  }
  std::filesystem::path ledger_path() const { return place_of(".weir-files"); }

  /// Empty if there is none.
  std::string read_ledger() const {
    std::string text(files_->stamp(ledger_path()) ? 1024 : 0, '\0');
    if (!text.empty()) text.resize(files_->open(ledger_path())->read(0, text));
    return text;
  }

  void store(const SinkPosition& position) {
    std::string text = fmt::format("{} {}\n", position_text(position), end_.text());
    const std::unique_ptr<NewFile> file = files_->create(ledger_path());
    file->append(text);
    file->commit();
    ledger_ = std::move(text);
  }

  std::vector<std::filesystem::path> parts() const {
    std::vector<std::filesystem::path> all;
    if (files_->has(place_of(""))) all = files_->list(place_of(""));
    std::erase_if(all, [](const std::filesystem::path& file) { return !file.filename().native().starts_with(prefix); });
    return all;
  }

  static bool is_beyond(const std::filesystem::path& part, const FolderEnd& end) {
    const std::string name = part.stem();
    uint64_t number = 0;
    const char* const rest = std::from_chars(name.data() + prefix.size(), name.data() + name.size(), number).ptr;
    return rest == '-' + end.run && number >= end.next;
  }

  void cut_to(const FolderEnd& end) const {
    for (const std::filesystem::path& part : parts()) {
      if (is_beyond(part, end)) files_->remove(part);
    }
  }

  /// A file that cannot be read as rows of this sink counts as one, since it is the user's.
  size_t count_rows_in(const std::filesystem::path& part) const try {
    InputSchema schema{columns_, leaves_of(columns_), std::vector<bool>(leaves_.size()), sink_.zone};
    schema.skip_bad_rows = true;
    InlineRunner runner;
    size_t count = 0;
    for (const auto reader = read_file(files_->open(part), schema, part);
         const std::optional<DecodedRows> rows = reader->read(runner);) {
      for (const DecodedBatch& decoded : rows->batches) count += decoded.batch.size;
      count += rows->bad.size();
    }
    return std::max<size_t>(count, 1);
  } catch (const UserError&) {
    return 1;
  }

  /// By the folder of their partition.
  void sort_into(std::map<std::string, std::vector<Batch>>& waiting, const Batch& batch) const {
    std::map<std::string, std::vector<Row>> rows;
    std::string value;
    for (const Row row : batch.rows()) {
      std::string folder;
      for (const size_t column : partitions_) {
        const bool has_value = speller_.append_value(value.erase(), batch, row, column);
        folder += partition_folder(sink_.shape.schema[column].name,
                                   has_value ? std::optional<std::string_view>{value} : std::nullopt) +
                  '/';
      }
      rows[folder].push_back(row);
    }
    for (auto& [folder, selection] : rows) {
      Batch& own = waiting[folder].emplace_back(Batch{batch.size, {}, std::move(selection)});
      for (const size_t leaf : leaves_) own.columns.push_back(batch.columns[leaf]);
    }
  }

  void write_files(const std::map<std::string, std::vector<Batch>>& waiting) {
    for (const auto& [folder, batches] : waiting) {
      const std::unique_ptr<NewFile> file = files_->create(
          place_of(fmt::format("{}{}{:08}-{}.{}", folder, prefix, end_.next, end_.run, rules_.ending())));
      const std::unique_ptr<FileWriter> writer =
          make_file_writer(columns_, rules_, [&file](std::string_view bytes) { file->append(bytes); });
      for (const Batch& batch : batches) writer->add(batch);
      writer->finish();
      file->commit();
    }
    if (!waiting.empty()) ++end_.next;
  }

  const SinkDefinition& sink_;
  std::shared_ptr<FileSystem> files_;
  PathPolicy paths_;
  std::string path_;
  WritingRules rules_;
  std::vector<size_t> partitions_;
  /// What the files hold, and its leaves in the view.
  Schema columns_;
  std::vector<size_t> leaves_;
  RowWriter speller_;
  uint64_t most_bytes_;
  Duration pause_;

  bool is_trial_ = false;
  /// As it was last read or written.
  std::string ledger_;
  FolderEnd end_;
};

}  // namespace

bool writes_whole_files(const Options& options) {
  const std::string& path = options.required("path");
  return is_typed(bind_format(options, "format", format_by_ending(path))) || options.has(ast::partition_option) ||
         is_in_s3(path);
}

std::unique_ptr<Sink> make_folder_sink(const SinkDefinition& sink, const ConnectorContext& context) {
  return std::make_unique<FolderSink>(sink, context);
}

}  // namespace weir
