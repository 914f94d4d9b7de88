#include "executor/session/running_queries.h"

#include "executor/expression/characters.h"
#include "executor/runtime/registry.h"

namespace weir {
namespace {

/// A long text is cut before its first string, since half of a secret could not be told for one.
std::string shortened_sql(std::string_view sql) {
  constexpr size_t most_bytes = size_t{16} << 10U;
  if (sql.size() <= most_bytes) return std::string(sql);
  const std::string_view start = sql.substr(0, std::min(sql.find('\''), bytes_of_characters(sql, most_bytes / 16)));
  return std::string(start) + "…";
}

}  // namespace

RunningQuery::RunningQuery(uint64_t query_id, std::string_view text, Instant start, std::stop_token unwanted)
    : id(query_id), sql(shortened_sql(text)), started_at(start), on_unwanted_(std::move(unwanted), [this] {
        cancellation.cancel({ErrorCode::cancelled, "the statement was cancelled"});
      }) {}

void RunningQuery::set_account(std::shared_ptr<const MemoryBudget> account) {
  const std::lock_guard lock(mutex_);
  account_ = std::move(account);
}

size_t RunningQuery::memory_bytes() const {
  const std::lock_guard lock(mutex_);
  return account_ ? account_->own_bytes() : 0;
}

void RunningQuery::set_reads(std::vector<CatalogEntryPtr> reads) {
  const std::lock_guard lock(mutex_);
  reads_ = std::move(reads);
}

bool RunningQuery::reads(std::string_view name) const {
  const std::lock_guard lock(mutex_);
  return leads_to(reads_, name);
}

RunningQueries::RunningQueries(const MemoryBudget& budget)
    : allowed_selects_(std::clamp(budget.bytes() / (size_t{384} << 10U), most_selects / 4, most_selects)) {}

std::shared_ptr<void> RunningQueries::take_turn_to_select() {
  const bool has_room = selects_++ < allowed_selects_;
  std::shared_ptr<void> turn(this, [](RunningQueries* self) { --self->selects_; });
  if (has_room) return turn;
  throw UserError(ErrorCode::busy,
                  fmt::format("the server is at its limit of {} queries at once{}", allowed_selects_,
                              allowed_selects_ < most_selects ? " (--memory)" : ""),
                  {}, "sys.queries lists them, and CANCEL ends one");
}

std::shared_ptr<RunningQuery> RunningQueries::begin(std::string_view sql, Instant now,
                                                    const std::stop_token& unwanted) {
  const std::lock_guard lock(mutex_);
  if (queries_.size() == queries_.capacity()) {
    std::erase_if(queries_, std::mem_fn(&std::weak_ptr<RunningQuery>::expired));
    queries_.reserve(2 * queries_.size());
  }
  auto query = std::make_shared<RunningQuery>(++last_id_, sql, now, unwanted);
  if (is_closing_) query->cancellation.cancel(server_is_stopping());
  queries_.push_back(query);
  return query;
}

std::vector<std::shared_ptr<RunningQuery>> RunningQueries::list() {
  const std::lock_guard lock(mutex_);
  std::vector<std::shared_ptr<RunningQuery>> all;
  for (const std::weak_ptr<RunningQuery>& weak : queries_) {
    if (std::shared_ptr<RunningQuery> query = weak.lock(); query && !query->has_ended) all.push_back(std::move(query));
  }
  return all;
}

bool RunningQueries::cancel(uint64_t id) {
  const std::vector<std::shared_ptr<RunningQuery>> all = list();
  const auto found = std::ranges::find(all, id, &RunningQuery::id);
  if (found == all.end()) return false;
  (*found)->cancellation.cancel({ErrorCode::cancelled, fmt::format("the query was ended by CANCEL {}", id)});
  return true;
}

void RunningQueries::cancel_readers_of(const CatalogEntry& dropped) {
  for (const std::shared_ptr<RunningQuery>& query : list()) {
    if (query->reads(dropped.name)) query->cancellation.cancel(was_dropped(dropped));
  }
}

void RunningQueries::cancel_all() {
  {
    const std::lock_guard lock(mutex_);
    is_closing_ = true;
  }
  for (const std::shared_ptr<RunningQuery>& query : list()) query->cancellation.cancel(server_is_stopping());
}

}  // namespace weir
