#include "executor/format/file_writer.h"
#include "executor/session/statement.h"
#include "executor/session/writes.h"
#include "planner/bind/query_binder.h"
#include "planner/catalog/file_streams.h"

namespace weir {
namespace {

/// The stream, with the options of a `COPY` in place of its own.
StreamDefinition as_read_by(const Options& copy, StreamDefinition stream) {
  std::vector<ast::Option> options = copy.all();
  std::ranges::copy_if(stream.options.all(), std::back_inserter(options),
                       [&copy](const ast::Option& own) { return !copy.has(own.key.text); });
  const TextRules rules = bind_text_rules({std::move(options), copy.owner()});
  const bool fits_raw = stream.positional_fields() == 1 && stream.input[0].type.is(TypeKind::string);
  if (rules.format == FormatKind::avro_confluent || (rules.is_change_feed && !stream.text.is_change_feed) ||
      (rules.format == FormatKind::raw && !fits_raw))
    throw copy.error("format", fmt::format("{} cannot take a file of that format", shown(stream.name)));
  stream.text = rules;
  if (copy.has("on-error")) stream.skip_bad_rows = same_name(copy.required("on-error"), "skip");
  return stream;
}

/// Sends files to a stream, all in one commit unless they are too large for that.
class FileCopy {
 public:
  FileCopy(const StatementContext& context, const ast::CopyFrom& copy)
      : context_(context),
        backend_(context.backend),
        stream_(writable_stream(backend_, copy.stream)),
        rules_(stream_->rules()),
        options_(file_options(copy.file)),
        definition_(as_read_by(options_, rules_->definition)),
        screener_(definition_, backend_.options.batch_rows, backend_.options.limits),
        source_(backend_.registry.call([this] { return backend_.factory.make_file_source(options_); },
                                       &context.cancellation())),
        room_(backend_.query_means(context.cancellation()).home.budget()) {}

  /// Files that are too large are read twice, so that a bad row still refuses all of them.
  void run(SourceOffsets offsets) {
    bool fits = true;
    read([&](ScreenedRows rows) {
      fits = fits && hold(std::move(rows));
      if (fits) return;
      held_ = {};
      if (!source_->is_repeatable() || !offsets.empty())
        throw UserError(ErrorCode::limit,
                        "COPY takes a pipe, or a file in an --init script, only if its rows fit into one commit", {},
                        "use weir send");
    });
    if (fits) commit(std::move(held_), std::move(offsets));
    if (!fits) read([this](ScreenedRows rows) { commit(std::move(rows), {}); });
    context_.reply(notes_.notices());
  }

 private:
  void read(const std::function<void(ScreenedRows)>& take) const {
    for (const std::string& file : source_->partitions()) {
      const std::unique_ptr<PartitionReader> reader = source_->open(file, screener_.schema(), 1);
      while (std::optional<DecodedRows> rows = reader->read(backend_.decoding_pool)) {
        context_.cancellation().check();
        take(screener_.screen(std::move(*rows), backend_.clock.wall(), file, backend_.decoding_pool));
      }
    }
  }

  /// Returns false if there is no room for them.
  bool hold(ScreenedRows rows) {
    for (ScreenedBatch& batch : rows.batches)
      bytes_ += count_bytes({&held_.batches.emplace_back(std::move(batch)).batch, 1});
    for (RejectedRow& row : rows.rejected)
      bytes_ += sizeof(RejectedRow) + held_.rejected.emplace_back(std::move(row)).raw.size();
    held_.notes.add(rows.notes);
    return bytes_ <= backend_.options.limits.body_bytes && room_.try_resize(2 * bytes_);
  }

  void commit(ScreenedRows rows, SourceOffsets offsets) {
    notes_.add(rows.notes);
    const auto screen = [&](const StreamRules& present) {
      if (&present != rules_.get())
        throw UserError(ErrorCode::replaced, fmt::format("{} was altered during the COPY", shown(stream_->name)));
      return std::move(rows);
    };
    try {
      stored_ += wait_for<IngestReply>([&](Done<IngestReply> done) {
                   screen_and_commit(backend_, stream_, screen,
                                     {{}, std::string(default_partition), std::nullopt, {std::move(offsets)}},
                                     std::move(done), {context_.cancellation()});
                 }).accepted;
    } catch (UserError& error) {
      if (stored_ > 0) error.add_context(fmt::format("after its first {} had been stored", counted(stored_, "row")));
      throw;
    }
  }

  const StatementContext& context_;
  Backend& backend_;
  StreamPtr stream_;
  StreamRulesPtr rules_;
  Options options_;
  StreamDefinition definition_;
  Screener screener_;
  std::shared_ptr<const FiniteSource> source_;
  Reservation room_;
  ScreenedRows held_;
  size_t bytes_ = 0;
  InputNotes notes_;
  uint64_t stored_ = 0;
};

}  // namespace

void run_copy_to(const StatementContext& context, const ast::CopyTo& copy) {
  const auto& [path, span] = copy.file.path;
  const Options options(copy.file.options, span);
  options.check_known(std::array<std::string, 4>{"format", "csv.header", "csv.field-delimiter", "parquet.compression"});
  const WritingRules rules(options, path, FormatKind::detect, context.script.settings.zone);
  if (path.empty() || path == "-" || (local_path(path).find("://") != std::string::npos && !is_in_s3(path)))
    throw UserError(ErrorCode::invalid, "COPY writes a local file, or one at s3://", span);
  const ast::QueryPtr query = as_query(copy.source);
  const Schema columns =
      plan_query(*query, context.catalog().first, context.script.settings, QueryMode::one_off).output.schema;

  const std::unique_ptr<NewFile> file =
      context.backend.factory.files().create(context.backend.options.paths.locate(local_path(path)));
  const std::unique_ptr<FileWriter> writer =
      make_file_writer(columns, rules, [&file](std::string_view bytes) { file->append(bytes); });
  const Analysis analysis = analyze_select(
      context, *query,
      [&](std::span<const Batch> batches) {
        for (const Batch& batch : batches) writer->add(batch);
      },
      &columns);
  writer->finish();
  file->commit();
  context.reply(analysis.notices);
}

void run_copy_from(const StatementContext& context, const ast::CopyFrom& copy, SourceOffsets offsets) {
  FileCopy(context, copy).run(std::move(offsets));
}

}  // namespace weir
