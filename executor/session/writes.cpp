#include "executor/session/writes.h"

#include "executor/format/reading.h"
#include "executor/format/text_decoder.h"
#include "executor/format/unpacking.h"
#include "executor/ingest/fixed_columns.h"
#include "executor/session/statement.h"
#include "executor/session/transaction.h"
#include "planner/bind/function_binder.h"
#include "planner/bind/insert_binder.h"

namespace weir {
namespace {

void check_label(std::string_view what, const std::string& text) {
  constexpr size_t most_bytes = 256;
  if (text.empty() || text.size() > most_bytes || printable(text) != text) {
    throw UserError(ErrorCode::invalid,
                    fmt::format("{} must be 1 to {} bytes of printable text, not {}", what, most_bytes, shown(text)));
  }
}

/// `VALUES` are spelt as text and decoded like any other input, so that the same values are refused.
DecodedRows decode_values(const StatementContext& context, const ast::Insert& insert, const StreamRules& stream,
                          ValueErrors& errors) {
  const std::string_view sql = context.script.sql;
  const std::vector<InsertRow> rows =
      bind_insert(insert, stream.definition, *context.backend.catalog().with_own_functions(), context.script.settings);
  // SQL has a NULL of its own.
  InputSchema schema = stream.screener.schema();
  schema.rules.null_values.clear();
  // A driver spells its parameters in one way, whatever the stream's options say.
  if (!context.statement.parameters.empty()) schema.rules.time_pattern.reset();
  RowBuilder builder(schema);
  RowOrigin origin{context.statement.line, sql.substr(context.statement.span.begin, 0)};
  for (size_t i = 0; i < rows.size(); ++i) {
    const Span span = insert.rows[i].span;
    const std::string_view text = sql.substr(span.begin, span.end - span.begin);
    origin = {origin.line + count_lines({origin.text.begin(), text.begin()}), text};
    std::optional<std::string> fault;
    for (size_t leaf = 0; leaf < rows[i].size() && !fault; ++leaf) {
      const Expr& expr = rows[i][leaf];
      const Value value = evaluate_constant(expr, errors);
      const std::string spelt = is_null(value) ? "" : to_text(value, expr.type);
      if (is_null(value) || builder.set(leaf, spelt)) {
        if (const auto* bytes = std::get_if<std::string>(&value)) keep_json_nulls(builder, leaf, expr.type, *bytes);
        continue;
      }
      fault = builder.explain(leaf, spelt);
      if (!stream.definition.skip_bad_rows)
        throw UserError(ErrorCode::bad_row, *fault, expr.span.end > expr.span.begin ? expr.span : span);
    }
    if (fault) {
      builder.reject(origin, *fault);
    } else {
      builder.accept(origin);
    }
  }
  return builder.finish();
}

std::string unpacked_for(const Tenant* tenant, std::string body, const TextRules& rules, size_t most_bytes) {
  if (tenant == nullptr || tenant->limits.body_bytes() >= most_bytes)
    return unpack_body(std::move(body), rules, most_bytes);
  if (body.size() > tenant->limits.body_bytes()) throw body_too_large_for(*tenant);
  try {
    return unpack_body(std::move(body), rules, tenant->limits.body_bytes());
  } catch (const UserError& error) {
    throw error.code() == ErrorCode::limit ? body_too_large_for(*tenant) : error;
  }
}

void take_for_tenant(DecodedRows& rows, Tenant& tenant, const StreamDefinition& stream) {
  size_t count = rows.bad.size();
  for (const DecodedBatch& decoded : rows.batches) count += decoded.batch.size;
  tenant.count_sent(count);
  fix_columns(rows, *grant_for(tenant.scope.send, stream.name), stream);
}

}  // namespace

void screen_and_commit(Backend& backend, const StreamPtr& stream, Screening screen, Committer::Request request,
                       Done<IngestReply> done, const Admission& admission) {
  StreamRulesPtr rules = stream->rules();
  request.rows = outcome_of([&] { return screen(*rules); });
  if (const auto* error = std::get_if<UserError>(&request.rows); error != nullptr && !request.receipt)
    return done(*error);
  auto admit = [&backend, writer = stream->writer, rules = std::move(rules), screen = std::move(screen),
                request = std::make_shared<Committer::Request>(std::move(request)),
                done = std::move(done)](const UserError* refusal) {
    if (refusal != nullptr) return done(*refusal);
    if (const StreamRulesPtr present = writer->rules(); present != rules)
      request->rows = outcome_of([&] { return screen(*present); });
    backend.committer.admit(*writer, std::move(*request), done);
  };
  backend.committer.when_there_is_room(std::move(admit), {!backend.is_durable(), admission.cancellation,
                                                          admission.holds_stream ? nullptr : stream->writer});
}

IngestReply write_rows(const StatementContext& context, const StreamPtr& stream, const Screening& screen,
                       SourceOffsets offsets, bool holds_stream) {
  if (context.transaction == nullptr || std::holds_alternative<ast::CreateTableAs>(context.statement.node)) {
    return wait_for<IngestReply>([&](Done<IngestReply> done) {
      screen_and_commit(context.backend, stream, screen,
                        {{}, std::string(default_partition), std::nullopt, {std::move(offsets)}}, std::move(done),
                        {context.cancellation(), holds_stream});
    });
  }
  const StreamRulesPtr rules = stream->rules();
  ScreenedRows rows = screen(*rules);
  IngestReply reply;
  for (const ScreenedBatch& each : rows.batches) reply.accepted += each.batch.size;
  context.transaction->hold(stream, rules, std::move(rows));
  return reply;
}

size_t count_bytes(const ScreenedRows& rows) {
  size_t bytes = 0;
  for (const ScreenedBatch& each : rows.batches) bytes += count_bytes({&each.batch, 1});
  for (const RejectedRow& row : rows.rejected) bytes += sizeof(RejectedRow) + row.raw.size();
  return bytes;
}

void keep_json_nulls(RowBuilder& builder, size_t leaf, const SqlType& type, std::string_view bytes) {
  RowBuilder::Leaf& target = builder.leaf(leaf);
  if (!target.nested) return;
  const auto is_json = [](const SqlType& each) { return each.is(TypeKind::json); };
  if (is_json(*target.type) && type.is(TypeKind::string) && trimmed(bytes) == "null")
    target.put(builder.row(), target.column.keep(trimmed(bytes)));
  if (type == *target.type && any_type(type, is_json)) target.put(builder.row(), target.column.keep(bytes));
}

StreamPtr writable_stream(const Backend& backend, const ast::Name& name) {
  StreamPtr stream = backend.registry.stream(name);
  if (const std::string connector = stream->rules()->definition.connector; !connector.empty()) {
    throw UserError(
        ErrorCode::invalid,
        stream->rules()->definition.is_write_only || stream->rules()->definition.is_updated_outside
            ? fmt::format("{} is an outside table, which only INSERT INTO with a query writes", shown(stream->name))
            : fmt::format("the stream {} gets its rows from its '{}' connector", shown(stream->name), connector),
        name.span);
  }
  return stream;
}

StreamPtr stream_for_values(const Backend& backend, const ast::Name& name) {
  const StreamRulesPtr rules = backend.registry.stream(name)->rules();
  if (rules->definition.is_target)
    throw unsupported(fmt::format("INSERT … VALUES into a table with the '{}' connector", rules->definition.connector),
                      name.span, "give the rows as a query, as in INSERT INTO t SELECT * FROM (VALUES …)");
  return writable_stream(backend, name);
}

StreamPtr sendable_stream(const Backend& backend, const std::string& name, const Tenant* tenant) {
  if (tenant != nullptr && (grant_for(tenant->scope.send, name) == nullptr || !backend.catalog().find(name)))
    throw UserError(ErrorCode::unknown_name, fmt::format("no stream {} that this token may send rows to", shown(name)));
  return writable_stream(backend, {name, {}});
}

void ingest_request(Backend& backend, IngestRequest request, const Done<IngestReply>& done) {
  std::optional<Receipt> receipt;
  const Outcome<StreamPtr> stream = outcome_of([&] {
    check_label("a partition's name", request.partition);
    Tenant* const tenant = request.tenant.get();
    StreamPtr found = sendable_stream(backend, request.stream, tenant);
    if (tenant != nullptr && request.partition != default_partition)
      throw UserError(ErrorCode::forbidden, "a scoped token cannot name a partition");
    if (tenant != nullptr) tenant->check_can_send(backend.clock.now().elapsed);
    TextRules rules = found->rules()->definition.text;
    if (!request.encoding.empty()) rules.encoding = request.encoding;
    request.body = unpacked_for(tenant, std::move(request.body), rules, backend.options.limits.body_bytes);
    if (!request.idempotency_key.empty()) {
      check_label("an idempotency key", request.idempotency_key);
      // Each scope has keys of its own.
      receipt = {tenant != nullptr ? request.idempotency_key + '\0' + tenant->scope.id : request.idempotency_key,
                 hash_bytes(sortable(hash_bytes(request.body)) + request.partition)};
    }
    return found;
  });
  if (const auto* error = std::get_if<UserError>(&stream)) return done(*error);
  request.text.is_request = true;
  request.body.append(text_padding, '\0');
  Screening screen = [&backend, body = std::move(request.body), options = request.text,
                      tenant = request.tenant](const StreamRules& rules) {
    DecodedRows rows = decode_body(std::string_view(body).substr(0, body.size() - text_padding),
                                   rules.screener.schema(), options, backend.decoding_pool);
    if (tenant) take_for_tenant(rows, *tenant, rules.definition);
    return rules.screener.screen(std::move(rows), backend.clock.wall(), "", backend.decoding_pool);
  };
  screen_and_commit(backend, std::get<StreamPtr>(stream), std::move(screen),
                    {{}, std::move(request.partition), std::move(receipt)}, done);
}

void run_insert(const StatementContext& context, const ast::Insert& insert, SourceOffsets offsets) {
  Backend& backend = context.backend;
  if (const ast::QueryPtr query = values_as_selects(insert.rows, backend.catalog()))
    return run_insert_query(context, {insert.stream, insert.columns, query}, std::move(offsets));
  const StreamPtr stream = stream_for_values(backend, insert.stream);
  const auto screen = [&](const StreamRules& rules) {
    ValueErrors errors;
    ScreenedRows rows = rules.screener.screen(decode_values(context, insert, rules, errors), backend.clock.wall(), "",
                                              backend.decoding_pool);
    rows.notes.errors.add(errors);
    return rows;
  };
  const IngestReply reply = write_rows(context, stream, screen, std::move(offsets));
  context.receiver.wrote(reply.accepted);
  context.reply(reply.notices);
}

void commit_offsets(Backend& backend, const StreamPtr& stream, SourceOffsets offsets) {
  wait_for<IngestReply>([&](Done<IngestReply> done) {
    screen_and_commit(
        backend, stream, [](const StreamRules&) { return ScreenedRows{}; },
        {{}, "", std::nullopt, {std::move(offsets)}}, std::move(done));
  });
}

void run_advance_watermark(const StatementContext& context, const ast::AdvanceWatermark& advance) {
  Backend& backend = context.backend;
  ValueErrors errors;
  const Value value =
      evaluate_constant(bind_instant(advance.to, backend.registry.builtins(), context.script.settings), errors);
  if (is_null(value)) throw UserError(ErrorCode::invalid, "this is not a timestamp", advance.to.span);
  const Instant to = instant_at(std::get<int64_t>(value));

  const StreamPtr stream = backend.registry.stream(advance.stream);
  const std::string name = shown(stream->name);
  if (!stream->rules()->definition.event_time)
    throw UserError(ErrorCode::invalid, fmt::format("the stream {} has no WATERMARK", name), advance.stream.span);
  const Instant reached = stream->ends ? end_of_time
                                       : backend.committer.call(
                                             [&] {
                                               backend.committer.advance_watermark(*stream->writer, to);
                                               return stream->writer->gate.watermarks().stream();
                                             },
                                             &context.cancellation());
  std::vector<std::string> notices;
  if (reached == end_of_time) {
    notices.push_back(fmt::format("the input of {} ends, which closes all its windows", name));
  } else if (reached > to) {
    notices.push_back(fmt::format("the watermark of {} is already at {}, and never goes back", name,
                                  iso_timestamp(reached, context.script.settings.zone)));
  }
  context.reply(notices);
}

}  // namespace weir
