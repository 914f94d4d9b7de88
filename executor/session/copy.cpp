#include "executor/format/file_writer.h"
#include "executor/format/postgres/cell_rows.h"
#include "executor/session/gathered_rows.h"
#include "executor/session/statement.h"
#include "executor/session/writes.h"
#include "planner/bind/insert_binder.h"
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
        held_(context, writable_stream(backend_, copy.stream)),
        options_(file_options(copy.file)),
        definition_(as_read_by(options_, held_.rules().definition)),
        screener_(definition_, backend_.options.batch_rows, backend_.options.limits),
        source_(backend_.registry.call([this] { return backend_.factory.make_file_source(options_); },
                                       &context.cancellation())) {}

  /// Files that are too large are read twice, so that a bad row still refuses all of them.
  void run(SourceOffsets offsets) {
    bool fits = true;
    read([&](ScreenedRows rows) {
      notes_.add(rows.notes);
      fits = fits && held_.add(std::move(rows));
      if (fits) return;
      held_.clear();
      if (!source_->is_repeatable() || !offsets.empty())
        throw UserError(ErrorCode::limit,
                        "COPY takes a pipe, or a file in an --init script, only if its rows fit into one commit", {},
                        "use weir send");
    });
    if (fits) commit(std::move(offsets));
    if (!fits)
      read([this](ScreenedRows rows) {
        held_.add(std::move(rows));
        commit({});
      });
    context_.receiver.wrote(stored_);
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

  void commit(SourceOffsets offsets) try {
    stored_ += held_.write(std::move(offsets)).accepted;
  } catch (UserError& error) {
    if (stored_ > 0 && context_.transaction == nullptr)
      error.add_context(fmt::format("after its first {} had been stored", counted(stored_, "row")));
    throw;
  }

  const StatementContext& context_;
  Backend& backend_;
  GatheredRows held_;
  Options options_;
  StreamDefinition definition_;
  Screener screener_;
  std::shared_ptr<const FiniteSource> source_;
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
  uint64_t rows = 0;
  const Analysis analysis = analyze_select(
      context, *query,
      [&](std::span<const Batch> batches) {
        for (const Batch& batch : batches) writer->add(batch);
        rows += count_rows(batches);
      },
      &columns);
  writer->finish();
  file->commit();
  context.receiver.wrote(rows);
  context.reply(analysis.notices);
}

void run_copy_from(const StatementContext& context, const ast::CopyFrom& copy, SourceOffsets offsets) {
  FileCopy(context, copy).run(std::move(offsets));
}

void run_copy_in(const StatementContext& context, const ast::CopyIn& copy) {
  Backend& backend = context.backend;
  GatheredRows rows(context, writable_stream(backend, copy.stream));
  const Screener& screener = rows.rules().screener;
  const std::vector<size_t> fields = target_fields(copy.columns, rows.rules().definition);
  postgres::CopyDecoder decoder(screener.schema(), fields, postgres::CopyStyle({copy.options, copy.stream.span}));
  for (bool is_last = false; !is_last;) {
    const std::optional<std::string_view> text = context.receiver.take_input(fields.size());
    is_last = !text;
    if (text && !decoder.add(*text)) continue;
    context.cancellation().check();
    if (!rows.add(screener.screen(decoder.decode(is_last, backend.decoding_pool), backend.clock.wall(), "",
                                  backend.decoding_pool)))
      throw UserError(ErrorCode::limit,
                      fmt::format("the rows of one COPY must fit in {} (--max-body-size), and twice in --memory",
                                  size_text(backend.options.limits.body_bytes)),
                      {}, "copy them in parts, or use weir send");
  }
  const IngestReply reply = rows.write();
  context.receiver.wrote(reply.accepted);
  context.reply(reply.notices);
}

}  // namespace weir
