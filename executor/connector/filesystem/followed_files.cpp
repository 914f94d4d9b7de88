#include "executor/connector/filesystem/followed_files.h"

#include <deque>

#include "executor/connector/filesystem/file_tracker.h"
#include "executor/connector/filesystem/path_columns.h"
#include "executor/format/text_decoder.h"
#include "executor/format/typed/typed_reader.h"
#include "parser/value/text.h"

namespace weir {
namespace {

constexpr size_t block_bytes = size_t{4} << 20U;

/// Reads one file on from its bookmark, as far as the file reached when it was last looked at.
class Stint {
 public:
  /// All must outlive it. With `is_abandoned`, the file will not be read again.
  Stint(FileText& text, Bookmark& mark, const InputSchema& schema, bool is_abandoned)
      : text_(text),
        mark_(mark),
        schema_(schema),
        is_abandoned_(is_abandoned),
        end_(text.is_plain() ? text.length() : UINT64_MAX) {
    mark.note_head(text);
    if (text.is_typed()) typed_.emplace(text.reopened(), schema, mark.name).skip_to(mark.lines);
  }

  bool is_done() const { return is_done_; }
  bool has_unfinished_row() const { return unfinished_ > 0; }

  DecodedRows read(TaskRunner& runner) {
    if (!typed_) return read_text(runner);
    std::optional<DecodedRows> rows = typed_->read(runner);
    is_done_ = !rows;
    mark_.lines = typed_->position();
    if (!rows) return {};
    for (BadRow& bad : rows->bad) bad.over_limit = false;
    return std::move(*rows);
  }

 private:
  DecodedRows read_text(TaskRunner& runner) {
    if (!decoder_) restart();
    // What was read last is read again with it, in case the file has been truncated and has grown since the look.
    const size_t wanted = mark_.tail.size() + block_bytes + unfinished_;
    const std::string_view block = text_.at(mark_.offset - mark_.tail.size(), wanted);
    is_done_ = block.size() < wanted || mark_.offset + block.size() > end_ + mark_.tail.size();
    if (!block.starts_with(mark_.tail)) {
      is_done_ = true;
      return {};
    }
    const std::string_view all = block.substr(mark_.tail.size());
    if (std::min(all.find('\n'), all.size()) > 2 * schema_.limits.row_bytes && !all.starts_with('['))
      return skip_long_line();
    std::string_view rest = all;
    DecodedRows rows = decoder_->decode(rest, block.size() < wanted && text_.is_whole(), runner);
    for (BadRow& bad : rows.bad) bad.over_limit = false;
    if (has_stray_quote(rest)) return skip_first_line(all, rest, std::move(rows));
    if (is_done_ && is_abandoned_ && !trimmed(rest).empty())
      rows.bad.push_back({decoder_->lines() + 1, 0, "the file went away before this line was finished",
                          std::string(std::exchange(rest, {}))});
    unfinished_ = rest.size();
    mark_.advance(all.substr(0, all.size() - rest.size()));
    mark_.lines = decoder_->lines();
    return rows;
  }

  void restart() {
    constexpr size_t sample_bytes = size_t{64} << 10U;
    decoder_.emplace(schema_, TextOptions{}, mark_.name);
    unfinished_ = 0;
    // A byte-order mark may have been taken while the header was not there yet.
    if (mark_.offset > 3) decoder_->skip_ahead(text_.at(0, mark_.head.size() + sample_bytes), mark_.lines);
  }

  /// A field of CSV that goes on for this long would otherwise hold up all that follows it.
  static bool has_stray_quote(std::string_view unfinished) {
    constexpr size_t most_lines = 100;
    return count_lines(unfinished) > most_lines && unfinished.find('"') < unfinished.find('\n') &&
           trimmed(unfinished).find_first_of("{[") != 0;
  }

  DecodedRows skip_first_line(std::string_view all, std::string_view unfinished, DecodedRows rows) {
    const std::string_view line = unfinished.substr(0, unfinished.find('\n'));
    mark_.lines = decoder_->lines() + 1;
    rows.bad.push_back({mark_.lines, 0, "a quote is not closed within 100 lines", std::string(line)});
    mark_.advance(all.substr(0, all.size() - unfinished.size() + line.size() + 1));
    decoder_.reset();
    is_done_ = false;
    return rows;
  }

  /// The decoder would give up on it. It waits for its end like any other.
  DecodedRows skip_long_line() {
    uint64_t end = mark_.offset;
    for (size_t found = std::string_view::npos; found == std::string_view::npos;) {
      const std::string_view block = text_.at(end, block_bytes);
      found = block.find('\n');
      is_done_ = block.empty();
      if (is_done_) return {};
      end += std::min(found, block.size());
    }
    mark_.offset = end;
    mark_.tail.clear();
    mark_.advance("\n");
    DecodedRows rows;
    rows.bad.push_back(too_long_row(++mark_.lines, {}, schema_.limits));
    rows.bad[0].over_limit = false;
    restart();
    return rows;
  }

  FileText& text_;
  Bookmark& mark_;
  const InputSchema& schema_;
  bool is_abandoned_;
  uint64_t end_;
  std::optional<TextDecoder> decoder_;
  std::optional<TypedReader> typed_;
  size_t unfinished_ = 0;
  bool is_done_ = false;
};

class FilesReader final : public FollowingReader {
 public:
  FilesReader(const FileSet& files, const InputSchema& schema, uint64_t patience, const SourceOffsets& offsets)
      : files_(files), schema_(schema), tracker_(files, schema_.rules, patience, offsets) {}

  std::optional<FollowedRows> read(TaskRunner& runner) override {
    FollowedRows step;
    if (!std::exchange(is_in_round_, true)) begin_round(step.progress);
    if (stint_ && stint_->is_done()) end_stint();
    if (!queue_.empty()) read_on(step, runner);
    step.progress.offsets = tracker_.take_changes();
    if (!step.partition.empty()) return step;
    step.progress.gone = std::exchange(gone_, {});
    if (!step.progress.offsets.empty() || !step.progress.gone.empty()) return step;
    is_in_round_ = false;
    return std::nullopt;
  }

  std::optional<std::string> trouble() const override { return trouble_ ? trouble_ : tracker_.unread_text(); }

 private:
  using Id = FileTracker::Id;

  void begin_round(SourceProgress& progress) {
    tracker_.look();
    trouble_ = tracker_.trouble();
    std::set<std::string> present;
    for (const auto& [id, file] : tracker_.files()) {
      if (file.missed < FileTracker::searches) present.insert(file.mark.partition);
      if (file.fault) trouble_ = file.fault;
      if (file.was_truncated) open_.erase(id);
      // One that has been deleted, or moved far away, can still be read while it is open.
      const bool has_more = file.missed == 0 ? !file.mark.is_read && !file.fault
                                             : file.missed <= FileTracker::searches && open_.contains(id);
      if (!has_more) continue;
      queue_.push_back(id);
      ++waiting_[file.mark.partition];
    }
    for (const auto& [id, file] : tracker_.files()) {
      if (file.missed == FileTracker::searches && !present.contains(file.mark.partition))
        gone_.push_back(file.mark.partition);
    }
    progress.backlog.emplace();
    for (const auto& [partition, count] : waiting_) progress.backlog->push_back(partition);
  }

  void read_on(FollowedRows& step, TaskRunner& runner) {
    const Id id = queue_.front();
    FileTracker::File& file = tracker_.files().at(id);
    step.partition = file.mark.partition;
    step.place = file.mark.name;
    try {
      if (!stint_) begin_stint(id, file);
      const Bookmark before = file.mark;
      DecodedRows rows = stint_->read(runner);
      // The bookmark moves only if the rows can be given.
      const Bookmark after = std::exchange(file.mark, before);
      PathColumns(schema_, after.name, files_.whole_path(after.name)).complete(rows);
      file.mark = after;
      step.rows = std::move(rows);
      if (stint_->is_done() && open_.at(id)->fault()) trouble_ = file.fault = open_.at(id)->fault();
      file.mark.is_read = stint_->is_done() && !file.fault;
      file.has_unfinished_row = stint_->has_unfinished_row();
      tracker_.note_change(id);
      step.progress.has_more = !stint_->is_done() || waiting_.at(step.partition) > 1;
      return;
    } catch (const FileText::Moved&) {
      file.mark.is_read = false;
    } catch (const UserError& error) {
      trouble_ = error.what();
      if (error.code() != ErrorCode::io && error.code() != ErrorCode::busy) file.fault = trouble_;
    }
    end_stint();
    step.progress.has_more = waiting_.contains(step.partition);
  }

  void begin_stint(Id id, FileTracker::File& file) {
    if (file.missed == 0) open_[id] = std::make_unique<FileText>(tracker_.open(file.mark));
    stint_.emplace(*open_.at(id), file.mark, schema_, file.missed == FileTracker::searches);
  }

  void end_stint() {
    constexpr size_t most_open_files = 128;
    stint_.reset();
    const Id id = queue_.front();
    const FileTracker::File& file = tracker_.files().at(id);
    queue_.pop_front();
    if (--waiting_.at(file.mark.partition) == 0) waiting_.erase(file.mark.partition);
    if (const auto text = open_.find(id); text != open_.end()) {
      text->second->release_memory();
      if (!text->second->is_plain() || file.missed == FileTracker::searches) open_.erase(text);
    }
    // Files are read in their order, so the first that is open is not waiting.
    if (open_.size() > most_open_files) open_.erase(open_.begin()->first < id ? open_.begin()->first : id);
  }

  const FileSet& files_;
  const InputSchema& schema_;
  FileTracker tracker_;
  std::map<Id, std::unique_ptr<FileText>> open_;

  bool is_in_round_ = false;
  /// The files that this round has still to read, and how many of them each partition has.
  std::deque<Id> queue_;
  std::map<std::string, size_t> waiting_;
  std::optional<Stint> stint_;
  std::vector<std::string> gone_;
  std::optional<std::string> trouble_;
};

class FollowedFiles final : public FollowedSource {
 public:
  FollowedFiles(FileSet files, Duration interval) : files_(std::move(files)), interval_(interval) {}

  void check() const override { files_.check(); }

  std::unique_ptr<FollowingReader> open(const InputSchema& schema, const SourceOffsets& offsets,
                                        const std::stop_token& /*stop*/) const override {
    // A disk that is away for a while must not bring its rows twice.
    const auto looks_a_day = static_cast<uint64_t>(std::chrono::days{1} / interval_);
    return std::make_unique<FilesReader>(files_, schema, FileTracker::searches + looks_a_day, offsets);
  }

 private:
  FileSet files_;
  Duration interval_;
};

}  // namespace

std::shared_ptr<const FollowedSource> follow_files(FileSet files, Duration interval) {
  return std::make_shared<FollowedFiles>(std::move(files), interval);
}

}  // namespace weir
