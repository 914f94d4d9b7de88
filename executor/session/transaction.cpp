#include "executor/session/transaction.h"

#include "executor/session/turn_to_write.h"
#include "executor/session/writes.h"
#include "parser/value/nested.h"

namespace weir {
namespace {

UserError conflict(const std::string& what) {
  return UserError(ErrorCode::replaced, what + ", so nothing was stored", {}, "run the transaction again")
      .with_sql_state("40001");
}

}  // namespace

Transaction::Transaction(Backend& backend)
    : backend_(backend), budget_(backend.query_means({}).home.budget()), room_(budget_) {}

void Transaction::take_room(size_t bytes) {
  if (const size_t most = backend_.options.limits.body_bytes; bytes_ + bytes > most)
    throw UserError(ErrorCode::limit, over_limit("what one transaction writes", most, "--max-body-size"));
  if (!room_.try_resize(bytes_ + bytes)) throw budget_->exceeded("the rows that the transaction writes");
  bytes_ += bytes;
}

void Transaction::roll_back_to(Mark mark) {
  writes_.resize(mark.writes);
  readings_.resize(mark.readings);
  room_.try_resize(bytes_ = mark.bytes);
}

void Transaction::hold(StreamPtr stream, StreamRulesPtr rules, ScreenedRows rows) {
  take_room(sizeof(Write) + count_bytes(rows));
  writes_.push_back({std::move(stream), std::move(rules), std::move(rows)});
}

void Transaction::forget_dropped(const Catalog& catalog) {
  for (Write& write : writes_) {
    if (write.stream && !catalog.find(write.stream->name)) write.stream = nullptr;
  }
  for (Reading& reading : readings_) {
    if (!catalog.find(reading.own_writes.table)) reading.own_writes.table.clear();
  }
}

void Transaction::check_can_read(const PhysicalPlan& plan, const StatementContext& context) const {
  std::set<std::string> written;
  for (const Write& write : std::span(writes_).first(context.own_writes ? context.own_writes->count : writes_.size())) {
    if (write.stream && !write.rows.batches.empty()) written.insert(write.stream->name);
  }
  if (written.empty()) return;
  const Catalog catalog = context.catalog().first;
  for (const PlanInput& input : plan.inputs) {
    const CatalogEntryPtr entry = catalog.find(input.scan.name);
    if (!entry || (context.own_writes && entry->name == context.own_writes->table && !input.scan.needs_history()))
      continue;
    for (const std::string& name : written) {
      if (leads_to({&entry, 1}, name))
        throw UserError(
            ErrorCode::unsupported,
            fmt::format("{} cannot be read here, because this transaction has written rows to {} that it would miss",
                        shown(entry->name), shown(name)),
            {}, "COMMIT first");
    }
  }
}

std::vector<Batch> Transaction::rows_for(const StatementContext::OwnWrites& own, Instant now) const {
  std::vector<Batch> batches;
  // They are numbered after all stored rows.
  uint64_t number = uint64_t{1} << 62U;
  for (const Write& write : std::span(writes_).first(own.count)) {
    if (!write.stream || write.stream->name != own.table) continue;
    if (write.rules != write.stream->rules()) throw conflict(shown(own.table) + " was altered during the transaction");
    for (const ScreenedBatch& screened : write.rows.batches) {
      Batch& batch = batches.emplace_back(screened.batch);
      batch.stamp.ordinal = std::exchange(number, number + batch.size);
      batch.arrival = now;
      for (ColumnPtr& column : batch.columns) {
        if (column) continue;
        Column arrival(Storage::int64, batch.size);
        arrival.fill(batch.rows(), micros_of(now));
        column = share(std::move(arrival));
      }
    }
  }
  return batches;
}

/// The order of the rows does not count.
uint64_t Transaction::digest_of(const Reading& reading, const StatementContext& context) {
  for (const auto& [parameter, value] : reading.parameters) *parameter = value;
  const Script script{.sql = {}, .settings = reading.settings};
  const StatementContext own{backend_,      script, context.statement, context.receiver, context.running, false,
                             reading.files, this,   reading.own_writes};
  uint64_t digest = 0;
  std::string bytes;
  analyze_select(own, reading.query, [&](std::span<const Batch> batches) {
    for (const Batch& batch : batches) {
      for (const Row row : batch.rows()) {
        bytes.clear();
        for (const ColumnPtr& column : batch.columns) {
          if (!column || column->is_null(row))
            bytes += null_mark;
          else
            column->visit([&](const auto* values) { append_sortable(bytes += value_mark, values[row]); });
        }
        digest += hash_bytes(bytes);
      }
    }
  });
  return digest;
}

void Transaction::note_reading(const StatementContext& context, ast::Query query) {
  const Span span = context.statement.span;
  // A tree takes many times the bytes of its text.
  take_room(sizeof(Reading) + 50 * (span.end - span.begin));
  Reading reading{std::move(query), {}, context.script.settings, context.files, context.own_writes.value()};
  for (const auto& parameter : context.statement.parameters) reading.parameters.emplace_back(parameter, *parameter);
  reading.digest = digest_of(reading, context);
  readings_.push_back(std::move(reading));
}

std::vector<IngestReply> Transaction::store(const Cancellation& cancellation) {
  std::vector<std::future<Outcome<IngestReply>>> outcomes;
  const auto admit_all = [&] {
    for (const Write& write : writes_) {
      if (write.rules != write.stream->rules())
        throw conflict(shown(write.stream->name) + " was altered during the transaction");
      backend_.committer.check_admissible(*write.stream->writer, &write == writes_.data() ? bytes_ : 0);
    }
    for (Write& write : writes_) {
      const auto outcome = std::make_shared<std::promise<Outcome<IngestReply>>>();
      outcomes.push_back(outcome->get_future());
      backend_.committer.admit(*write.stream->writer, {std::move(write.rows), std::string(default_partition)},
                               [outcome](Outcome<IngestReply> reply) { outcome->set_value(std::move(reply)); });
    }
  };
  backend_.committer.call_when_there_is_room(admit_all, cancellation);
  std::vector<IngestReply> replies;
  for (std::future<Outcome<IngestReply>>& outcome : outcomes) {
    Outcome<IngestReply> reply = outcome.get();
    if (const auto* error = std::get_if<UserError>(&reply)) throw UserError(*error);
    replies.push_back(std::get<IngestReply>(std::move(reply)));
  }
  return replies;
}

void Transaction::commit(const StatementContext& context, std::vector<std::string>& notices) {
  std::vector<StreamPtr> targets;
  std::vector<CatalogEntryPtr> reads;
  for (const Write& write : writes_) {
    if (!write.stream || std::ranges::count(targets, write.stream) > 0) continue;
    targets.push_back(write.stream);
    const auto is_of_it = [&](const Reading& reading) { return reading.own_writes.table == write.stream->name; };
    if (std::ranges::any_of(readings_, is_of_it)) reads.push_back(write.rules->entry);
  }
  if (targets.empty()) return;
  const TurnToWrite turn(context, targets, reads);
  for (const Reading& reading : readings_) {
    if (!reading.own_writes.table.empty() && digest_of(reading, context) != reading.digest)
      throw conflict(fmt::format("rows that this transaction read for an UPDATE or a DELETE of {} have changed",
                                 shown(reading.own_writes.table)));
  }
  std::erase_if(writes_, [](const Write& write) { return !write.stream; });
  for (const IngestReply& reply : store(context.cancellation())) {
    for (const std::string& notice : reply.notices) {
      if (std::ranges::count(notices, notice) == 0 && notices.size() < 20) notices.push_back(notice);
    }
  }
}

}  // namespace weir
