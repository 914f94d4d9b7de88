// Statements that run a query once, and write its rows to a stream as one commit.
#include <iterator>
#include <numeric>

#include "executor/column/row_op.h"
#include "executor/session/statement.h"
#include "executor/session/transaction.h"
#include "executor/session/turn_to_write.h"
#include "executor/session/writes.h"
#include "planner/bind/ddl_binder.h"
#include "planner/bind/insert_binder.h"
#include "planner/bind/query_binder.h"
#include "planner/bind/table_from_query.h"
#include "planner/bind/update_binder.h"

namespace weir {
namespace {

/// All rows of a query, which become one commit.
class QueryRows {
 public:
  QueryRows(const StatementContext& context, const ast::Query& query, const Schema* expected = nullptr)
      : context_(context), room_(context.backend.query_means(context.cancellation()).home.budget()) {
    analysis_ = analyze_select(
        context, query, [this](std::span<const Batch> batches) { take(batches); }, expected);
  }

  const Analysis& analysis() const { return analysis_; }
  std::span<const Batch> batches() const { return batches_; }

  /// Where each row's values come from. Every row is written once for each part, part after part.
  struct Part {
    size_t first_column = 0;
    std::vector<size_t> fields;
    bool deletes = false;
  };

  /// With `takes_all`, a bad row refuses the statement even if the stream would skip it.
  void write(const StreamPtr& stream, const std::vector<Part>& parts, bool takes_all, SourceOffsets offsets,
             bool holds_stream) {
    Backend& backend = context_.backend;
    const auto screen = [&](const StreamRules& rules) {
      ScreenedRows rows = rules.screener.screen(decode(rules, parts), backend.clock.wall(), "", backend.decoding_pool);
      if (takes_all && !rows.rejected.empty()) throw UserError(ErrorCode::bad_row, rows.rejected[0].message);
      return rows;
    };
    const IngestReply reply = write_rows(context_, stream, screen, std::move(offsets), holds_stream);
    context_.receiver.wrote(reply.accepted / parts.size());
    analysis_.notices.insert(analysis_.notices.end(), reply.notices.begin(), reply.notices.end());
  }

 private:
  void take(std::span<const Batch> batches) {
    std::vector<Batch> dense = gather(batches, locate_rows(batches), max_batch_rows);
    bytes_ += count_bytes(dense);
    if (const size_t most = context_.backend.options.limits.body_bytes; bytes_ > most)
      throw UserError(ErrorCode::limit, over_limit("what one statement writes", most, "--max-body-size"), {},
                      "write it in parts, with WHERE");
    // They are there a second time once they are decoded.
    if (!room_.try_resize(2 * bytes_))
      throw context_.backend.query_means(context_.cancellation())
          .home.budget()
          ->exceeded("the rows that the statement writes");
    std::ranges::move(dense, std::back_inserter(batches_));
  }

  /// Values are spelt as text and decoded like any other input, so that the same ones are refused.
  DecodedRows decode(const StreamRules& stream, std::span<const Part> parts) const {
    // Weir has spelt them itself, whatever the stream's options say of its input.
    InputSchema schema = stream.screener.schema();
    schema.rules = {};
    schema.rules.null_values.clear();
    RowBuilder builder(schema);
    for (const Part& part : parts) {
      InsertRow values = bind_insert_columns(analysis_.plan.output, part.first_column, part.fields, stream.definition,
                                             context_.backend.registry.builtins(), context_.script.settings.zone,
                                             context_.statement.span);
      if (part.deletes)
        values[leaf_count(stream.definition.input) - 1] = Expr::constant(std::string(delete_op), {TypeKind::string});
      size_t number = 0;
      for (const Batch& batch : batches_) decode_batch(batch, values, builder, number);
    }
    return builder.finish();
  }

  void decode_batch(const Batch& batch, const InsertRow& values, RowBuilder& builder, size_t& number) const {
    context_.cancellation().check();
    ValueErrors errors;
    std::vector<ColumnPtr> columns;
    for (const Expr& value : values) columns.push_back(compile(value)->evaluate(batch, batch.rows(), errors));
    std::string text;
    for (const Row row : batch.rows()) {
      std::optional<std::string> fault;
      size_t bytes = 0;
      for (size_t leaf = 0; leaf < columns.size() && !fault; ++leaf) {
        if (columns[leaf]->is_null(row)) continue;
        columns[leaf]->visit([&](const auto* cells) { append_text(text.erase(), cells[row], values[leaf].type, {}); });
        bytes += text.size();
        if (!builder.set(leaf, text)) fault = builder.explain(leaf, text);
        if (!fault && columns[leaf]->storage() == Storage::string)
          keep_json_nulls(builder, leaf, values[leaf].type, columns[leaf]->values<std::string_view>()[row]);
      }
      if (const size_t most = builder.schema().limits.row_bytes; bytes > most)
        fault = over_limit("the row", most, "--max-row-size");
      const RowOrigin origin{++number, ""};
      if (fault && !builder.schema().skip_bad_rows)
        throw UserError(ErrorCode::bad_row, fmt::format("in row {} of the query: {}", number, *fault));
      fault ? builder.reject(origin, *fault) : builder.accept(origin);
    }
  }

  const StatementContext& context_;
  Reservation room_;
  size_t bytes_ = 0;
  std::vector<Batch> batches_;
  Analysis analysis_;
};

PhysicalPlan plan_to_read(const StatementContext& context, const ast::Query& query) {
  return plan_query(query, context.catalog().first, context.script.settings, QueryMode::one_off);
}

/// In Flink, such an INSERT would go on for ever. Reading it once would look as if it had stopped.
void check_input_has_ended(const StatementContext& context, const PhysicalPlan& plan, Span span) {
  const Catalog catalog = context.catalog().first;
  for (const PlanInput& input : plan.inputs) {
    if (input.scan.source != Scan::Source::stream || input.scan.is_looked_up) continue;
    const StreamDefinition& definition = *catalog.get({input.scan.name, span})->stream();
    if (!definition.event_time && definition.connector.empty()) continue;
    const auto has_ended = [&] {
      const StreamPtr stream = context.stream(input.scan.name);
      return stream->ends || stream->status->has_ended();
    };
    if (context.backend.registry.call(has_ended, &context.cancellation())) continue;
    throw UserError(ErrorCode::invalid,
                    fmt::format("this INSERT would read {} once, but that stream goes on. Use CREATE MATERIALIZED VIEW "
                                "to follow it, or CREATE TABLE … AS to copy what it has now",
                                shown(input.scan.name)),
                    span);
  }
}

/// `VALUES` with a subquery become a `UNION ALL`, which has no order, but the last row of a key must win. So this sorts
/// such a query by a further column, after its `width` own, that numbers the rows. Returns null for any other query.
ast::QueryPtr in_written_order(const ast::Query& query, size_t width) {
  const auto is_row = [](const ast::QueryPtr& row) {
    return !row->from && row->branches.empty() && row->values.empty();
  };
  if (query.branches.size() < 2 || query.set_operator != ast::SetOperator::union_all || query.distinct ||
      !query.order_by.empty() || !std::ranges::all_of(query.branches, is_row))
    return nullptr;
  const auto number = [&query](size_t value) {
    return ast::Expr{ast::Literal{ast::Literal::Kind::number, std::to_string(value)}, query.span};
  };
  const auto sorted = std::make_shared<ast::Query>(query);
  for (size_t place = 0; ast::QueryPtr & row : sorted->branches) {
    const auto numbered = std::make_shared<ast::Query>(*row);
    numbered->items.push_back({number(place++), std::nullopt, false, query.span});
    row = numbered;
  }
  sorted->order_by.push_back({number(width + 1), false, std::nullopt});
  return sorted;
}

}  // namespace

void run_insert_query(const StatementContext& context, const ast::InsertQuery& insert, SourceOffsets offsets) {
  if (context.script.only_sends)
    throw UserError(ErrorCode::forbidden,
                    "an ingest token cannot read, so it cannot call a function that has a subquery",
                    insert.query->span);
  const StreamPtr stream = stream_for_values(context.backend, insert.stream);
  const PhysicalPlan plan = plan_to_read(context, *insert.query);
  if (!std::holds_alternative<ast::CreateTableAs>(context.statement.node))
    check_input_has_ended(context, plan, insert.query->span);
  const std::vector<size_t> fields = target_fields(insert.columns, stream->rules()->definition);
  if (const size_t given = plan.output.schema.size(); given != fields.size())
    throw UserError(ErrorCode::invalid,
                    fmt::format("the query gives {}, but {} wanted", counted(given, "column"),
                                fields.size() == 1 ? "1 is" : fmt::format("{} are", fields.size())),
                    insert.query->span);

  std::optional<TurnToWrite> turn(std::in_place, context, std::array{stream}, plan.reads);
  const ast::QueryPtr sorted = in_written_order(*insert.query, fields.size());
  QueryRows rows(context, sorted ? *sorted : *insert.query, sorted ? nullptr : &plan.output.schema);
  rows.write(stream, {{0, fields}}, false, std::move(offsets), turn->holds_stream());
  turn.reset();
  context.reply(rows.analysis().notices);
}

void run_update(const StatementContext& outer, const ast::Update& update, SourceOffsets offsets) {
  const StreamPtr stream = writable_stream(outer.backend, update.table);
  StatementContext context = outer;
  if (context.transaction != nullptr) context.own_writes = {stream->name, context.transaction->mark().writes};
  const auto query_now = [&](const ast::Update& of) { return spell_as_query(of, stream->rules()->definition); };
  std::optional<TurnToWrite> turn(std::in_place, context, std::array{stream},
                                  plan_to_read(context, query_now(update).query).reads);
  const auto [query, removes_rows, adds_rows] = query_now(update);
  if (context.transaction != nullptr) {
    context.transaction->note_reading(context, query);
    // An UPDATE depends on the old values of its rows too, even on those that it overwrites.
    if (adds_rows)
      context.transaction->note_reading(context, query_now({update.table, update.alias, {}, update.where}).query);
  }
  QueryRows rows(context, query);
  if (const std::vector<std::string> errors = rows.analysis().errors.notices(); !errors.empty())
    throw UserError(ErrorCode::invalid, fmt::format("no row was changed, since {}", errors[0]));

  const Shape& read = rows.analysis().plan.output;
  const bool moves_rows = removes_rows && adds_rows;
  for (const Batch& batch : moves_rows ? rows.batches() : std::span<const Batch>{}) {
    const auto* counts = batch.columns[read.offsets.back()]->values<int64_t>();
    if (std::ranges::any_of(batch.rows(), [counts](Row row) { return counts[row] > 1; }))
      throw UserError(ErrorCode::invalid, "no row was changed, since several rows would then have one PRIMARY KEY")
          .with_sql_state("23505");
  }
  std::vector<size_t> fields(read.schema.size() / (moves_rows ? 2 : 1));
  std::iota(fields.begin(), fields.end(), size_t{0});
  std::vector<QueryRows::Part> parts{{0, fields, removes_rows}};
  if (moves_rows) parts.push_back({fields.size(), fields});
  rows.write(stream, parts, true, std::move(offsets), turn->holds_stream());
  turn.reset();
  context.reply(rows.analysis().notices);
}

void run_create_table_as(const StatementContext& context, const ast::CreateTableAs& create, SourceOffsets offsets) {
  Backend& backend = context.backend;
  if (create.table.if_not_exists && backend.catalog().find(create.table.name.text)) return context.reply();
  Definition definition = context.definition();
  const auto define_for = [&](const PhysicalPlan& plan) {
    auto [table, sql] = table_for(create, plan, backend.catalog());
    // Its errors then point into the user's own text.
    bind_creation({std::move(table), context.statement.span}, definition, backend.catalog());
    definition.sql = std::move(sql);
  };
  definition.original_sql = definition.sql;
  define_for(plan_to_read(context, *create.query));
  QueryRows rows(context, *create.query);
  define_for(rows.analysis().plan);
  std::vector<size_t> fields(rows.analysis().plan.output.schema.size());
  std::iota(fields.begin(), fields.end(), size_t{0});
  create_filled(context, definition, [&] {
    rows.write(backend.registry.stream(create.table.name), {{0, fields}}, true, std::move(offsets), false);
  });
  context.reply(rows.analysis().notices);
}

}  // namespace weir
