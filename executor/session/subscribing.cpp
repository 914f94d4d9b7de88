#include "executor/session/subscribing.h"

#include <charconv>

#include "executor/session/read_only.h"
#include "executor/session/statement.h"
#include "parser/parser.h"
#include "planner/bind/query_binder.h"
#include "planner/bind/view_options.h"

namespace weir {
namespace {

ast::TableName table_named(std::string_view name, const Catalog& catalog) {
  constexpr std::string_view opening = "late(";
  const bool late = !catalog.find(name) && lower_case(name).starts_with(opening) && name.ends_with(')');
  if (late) name = trimmed(name.substr(opening.size(), name.size() - opening.size() - 1));
  return {{std::string(name), {}}, late};
}

/// Sets `looked_up` to the tables that the query looks up.
ast::TableSource source_in(const SubscribeRequest& request, const Limits& limits, Settings& settings,
                           std::vector<ast::TableSource>& looked_up) {
  std::optional<ast::TableSource> source;
  for (const ast::Statement& statement : parse_script(request.sql, limits)) {
    if (request.is_read_only) check_only_reads(statement);
    fill_parameters(statement, request.parameters);
    if (!statement.file_use.files.empty()) {
      throw unsupported("subscribing to a file in FROM", statement.file_use.files[0].path.span,
                        "SELECT from it, or declare it with CREATE STREAM");
    }
    const auto* set = std::get_if<ast::Set>(&statement.node);
    const auto* select = std::get_if<ast::Select>(&statement.node);
    const auto* subscribe = std::get_if<ast::Subscribe>(&statement.node);
    if (source || (select == nullptr && subscribe == nullptr && (set == nullptr || !set->setting))) {
      throw UserError(ErrorCode::invalid, "a subscription takes one SELECT, with nothing but SET before it",
                      statement.span);
    }
    looked_up = statement.file_use.looked_up;
    if (select != nullptr) source = select->query;
    if (subscribe != nullptr) source = subscribe->source;
    if (set != nullptr && set->setting) settings.set(*set->setting);
  }
  if (!source) throw UserError(ErrorCode::invalid, "a subscription needs a \"view\", or a SELECT in \"sql\"");
  return *source;
}

/// Equal only for equal values.
std::string key_of(std::span<const ast::Parameter> parameters) {
  std::string key;
  for (const auto& [value, type, is_given] : parameters)
    key += fmt::format("{} {} {}:{}", type ? to_string(*type) : "", static_cast<int>(value.kind), value.text.size(),
                       value.text);
  return key;
}

size_t age_leaf_for_last(const Shape& shape) {
  if (const std::optional<size_t> leaf = shape.age_leaf()) return *leaf;
  throw UserError(ErrorCode::invalid, R"("last" needs rows that have a time)", {},
                  "group by a time window, or select the event time; a ranking, a plain join and a condition on NOW() "
                  "pass none on");
}

/// The query's final rows are then not even held.
void keep_only_last(Duration last, PhysicalPlan& plan) {
  age_leaf_for_last(plan.output);
  plan.options.trimmed_with_stream = false;
  plan.options.retention = std::min(last + Duration{1}, plan.options.retention.value_or(forever));
}

std::optional<LogPosition> position_in(std::string_view cursor, std::string_view prefix) {
  if (!cursor.starts_with(prefix)) return std::nullopt;
  uint64_t position = 0;
  const auto [end, error] = std::from_chars(cursor.begin() + prefix.size(), cursor.end(), position);
  return error == std::errc{} && end == cursor.end() ? std::optional{LogPosition{position}} : std::nullopt;
}

/// One subscription that is being started. No thread waits for its query to catch up.
class Subscriber : public std::enable_shared_from_this<Subscriber> {
 public:
  Subscriber(Backend& backend, SubscribeRequest request, Done<std::shared_ptr<Subscription>> done)
      : backend_(backend),
        page_threads_(backend.page_threads),
        request_(std::move(request)),
        settings_(request_.settings),
        running_(backend.queries.begin(request_.view.empty() ? request_.sql : "SUBSCRIBE " + printable(request_.view),
                                       backend.clock.wall(), request_.cancelled)),
        done_(std::move(done)) {}

  void start() {
    on_cancelling_.emplace(running_->cancellation.token(), [weak = weak_from_this()] {
      if (const std::shared_ptr<Subscriber> self = weak.lock()) self->finish(self->running_->cancellation.reason());
    });
    post(*page_threads_, [this] { read_request(); });
  }

 private:
  void post(WorkQueue& threads, std::function<void()> step) {
    threads.post([self = shared_from_this(), step = std::move(step)] {
      try {
        self->running_->cancellation.check();
        step();
      } catch (const std::exception& error) {
        self->finish(UserError::from(error));
      }
    });
  }

  void read_request() {
    std::vector<ast::TableSource> looked_up;
    if (request_.view.empty()) source_ = source_in(request_, backend_.options.limits, settings_, looked_up);
    if (request_.is_read_only || looked_up.empty()) return try_soon();
    // This can take long, so it must not use one of the few threads that make pages.
    post(*backend_.live_query_threads, [this, looked_up] {
      copy_tables(backend_, looked_up, running_->cancellation);
      try_soon();
    });
  }

  void try_soon() {
    post(*page_threads_, [this] {
      if (!try_to_start()) try_soon();
    });
  }

  /// Only the first outcome counts.
  void finish(Outcome<std::shared_ptr<Subscription>> outcome) {
    std::unique_lock lock(mutex_);
    const Done<std::shared_ptr<Subscription>> done = std::exchange(done_, nullptr);
    const std::optional<Subscription::Origin> given_up = std::exchange(waiting_, std::nullopt);
    lock.unlock();
    if (auto* error = std::get_if<UserError>(&outcome); error != nullptr && request_.view.empty())
      error->locate(request_.sql);
    if (std::holds_alternative<UserError>(outcome)) running_->has_ended = true;
    if (done) done(std::move(outcome));
  }

  /// Returns false if the catalog has changed meanwhile.
  bool try_to_start() {
    const auto [stored, version] = backend_.registry.copy_catalog();
    const Catalog catalog = stored.under(backend_.options.limits);
    const ast::TableSource source = source_ ? *source_ : table_named(request_.view, catalog);
    std::shared_ptr<Subscription> subscription;
    if (const std::optional<std::pair<Scan, Shape>> result = find_result(source, catalog)) {
      const auto follow_if_it_will_do = [&] {
        const RunningObject& object = backend_.registry.named(result->first.name);
        // No changes come from a view when only the clock moves.
        if (!request_.last || !object.view->ages_by_clock()) subscription = follow_view(object, result->first.source);
      };
      if (!read_at(version, follow_if_it_will_do)) return false;
    }
    if (subscription) {
      finish(std::move(subscription));
      return true;
    }

    const auto plan =
        std::make_shared<PhysicalPlan>(plan_query(*as_query(source), catalog, settings_, QueryMode::continuous));
    bind_subscription_options(request_.from_now, catalog, settings_, *plan);
    if (request_.last) keep_only_last(*request_.last, *plan);
    LiveView::Setup setup{plan, nullptr, std::vector<LiveView::Input>(plan->inputs.size()), backend_.query_means({}),
                          backend_.options.state_limit};
    const std::string asked =
        fmt::format("{} {} {} {} {} {}\n{}", request_.is_read_only, request_.from_now,
                    request_.last.value_or(forever).count(), settings_.zone.name(), settings_.state_lifetime.count(),
                    request_.view, request_.sql + '\0' + key_of(request_.parameters));
    std::shared_ptr<LiveQuery> query;
    read_at(version,
            [&] { query = backend_.live_queries.find_or_start(asked, std::move(setup), !request_.is_read_only); });
    if (query) follow_query(query);
    return query != nullptr;
  }

  /// Returns false, and leaves the work undone, if the catalog is no longer that version.
  bool read_at(uint64_t version, const std::function<void()>& work) {
    bool is_current = false;
    const auto work_if_current = [&] {
      is_current = backend_.registry.catalog_version() == version;
      if (is_current) work();
    };
    backend_.applier.read(work_if_current, running_->cancellation);
    return is_current;
  }

  Subscription::Origin origin_for(const Shape& shape, std::string cursor_prefix, bool filters_by_age) const {
    Subscription::Origin origin{shape.schema, settings_.zone, {}, std::move(cursor_prefix)};
    if (request_.last && filters_by_age) origin.recent.emplace(age_leaf_for_last(shape), *request_.last);
    origin.queue = std::make_shared<ChangeQueue>(backend_.options.limits.subscriber_queue_bytes, request_.wake);
    origin.running = running_;
    origin.wake = request_.wake;
    return origin;
  }

  /// For the apply thread.
  std::shared_ptr<Subscription> follow_view(const RunningObject& object, Scan::Source which) const {
    if (request_.from_now)
      throw UserError(ErrorCode::invalid, R"("from":"now" is for a query; a view always sends its present rows first)");
    const std::shared_ptr<LiveView>& view = object.view;
    Subscription::Origin origin =
        origin_for(view->shape(which),
                   fmt::format("{}.{}{}.", backend_.history, static_cast<uint64_t>(object.created_at),
                               which == Scan::Source::late ? "l" : ""),
                   true);
    if (view->failure()) throw UserError(*view->failure());
    origin.post = [thread = backend_.registry.thread(), view, which](std::function<void(ResultTable&)> task) {
      thread->post([view, which, task = std::move(task)] { task(view->result(which)); });
    };
    origin.post_reading = [threads = backend_.page_threads, view](std::function<void()> task) {
      threads->post([view, task = std::move(task)] { task(); });
    };
    // What a client has kept of the `last` rows depends on a watermark that its cursor does not tell.
    view->result(which).follow(
        origin.queue, request_.last ? std::nullopt : position_in(request_.after, origin.cursor_prefix), request_.last);
    return std::make_shared<Subscription>(std::move(origin));
  }

  void follow_query(const std::shared_ptr<LiveQuery>& query) {
    running_->set_account(query->account());
    // The query lives only as long as its subscriptions, so its cursors belong to a history of their own.
    Subscription::Origin origin = origin_for(query->plan().output, random_name() + '.', !query->ages_by_clock());
    origin.post = [query](std::function<void(ResultTable&)> task) {
      query->post([task = std::move(task)](LiveView& view) { task(view.result(Scan::Source::view)); });
    };
    origin.post_reading = [query](std::function<void()> task) {
      query->post([task = std::move(task)](LiveView&) { task(); });
    };

    {
      const std::lock_guard lock(mutex_);
      if (!done_) return;
      waiting_ = std::move(origin);
    }
    query->post_when_up_to_date(
        [self = shared_from_this(), running = query.get()](LiveView& view) { self->join(*running, view); });
  }

  /// For a task of the query, which has caught up.
  void join(LiveQuery& query, LiveView& view) {
    std::unique_lock lock(mutex_);
    std::optional<Subscription::Origin> origin = std::exchange(waiting_, std::nullopt);
    lock.unlock();
    if (!origin) return;
    if (view.failure() && view.failure()->code() == ErrorCode::replaced) return try_soon();
    finish(outcome_of([&] {
      if (view.failure()) throw UserError(*view.failure());
      view.result(Scan::Source::view).follow(origin->queue);
      query.note_needs();
      origin->notices = query.notices();
      return std::make_shared<Subscription>(std::move(*origin));
    }));
  }

  Backend& backend_;
  const std::shared_ptr<WorkQueue> page_threads_;
  const SubscribeRequest request_;
  Settings settings_;
  const std::shared_ptr<RunningQuery> running_;
  /// None if the request names a view.
  std::optional<ast::TableSource> source_;

  std::mutex mutex_;
  Done<std::shared_ptr<Subscription>> done_;
  /// While its query catches up. This is what keeps that going.
  std::optional<Subscription::Origin> waiting_;
  std::optional<std::stop_callback<std::function<void()>>> on_cancelling_;
};

}  // namespace

void start_subscription(Backend& backend, SubscribeRequest request, Done<std::shared_ptr<Subscription>> done) {
  std::make_shared<Subscriber>(backend, std::move(request), std::move(done))->start();
}

}  // namespace weir
