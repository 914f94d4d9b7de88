#include "executor/session/subscribing.h"

#include <fmt/format.h>

#include <charconv>

#include "executor/session/read_only.h"
#include "executor/session/statement.h"
#include "parser/ignored_words.h"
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
    if (request.tenant) check_only_selects(statement);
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

/// For cursors, since one that was for other rows of a view must bring a reset.
std::string name_of(const KeySelection* selection) {
  if (selection == nullptr) return "";
  return fmt::format("s{:016x}", hash_bytes(fmt::format("{}:{}", fmt::join(selection->leaves, ","),
                                                        fmt::join(selection->values, ""))));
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
    if (request_.tenant) turn_ = request_.tenant->begin_subscription();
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
    auto* const error = std::get_if<UserError>(&outcome);
    if (error != nullptr && request_.tenant) *error = for_tenant(*error);
    if (error != nullptr && request_.view.empty()) error->locate(request_.sql);
    if (std::holds_alternative<UserError>(outcome)) running_->has_ended = true;
    if (done) done(std::move(outcome));
  }

  /// Rows of a view that can be followed as the view publishes them, with no query in between.
  struct Published {
    Scan scan;
    ResultLayout layout;
    std::shared_ptr<const KeySelection> selection{};
  };

  std::optional<Published> as_published(const PhysicalPlan& plan, const ast::TableSource& source) const {
    const Scan& scan = plan.inputs[0].scan;
    if (scan.source != Scan::Source::view || plan.reads.size() != 1 || plan.reads[0]->name != scan.name ||
        request_.from_now || plan.publish_every != Duration{} || settings_.state_lifetime != Duration{})
      return std::nullopt;
    const PhysicalPlan& view = *plan.reads[0]->plan();
    const std::optional<ScanBounds> bounds = as_selection_by_value(plan, view.output);
    std::optional<KeySelection> selection = bounds ? selection_within(*bounds, view.output) : std::nullopt;
    if (!selection && (!bounds || !bounds->values.empty())) return std::nullopt;
    Published rows{scan, view.layout,
                   selection ? std::make_shared<const KeySelection>(std::move(*selection)) : nullptr};
    if (!std::holds_alternative<ast::TableName>(source)) rows.layout.order.clear();
    return rows;
  }

  /// Returns false if the catalog has changed meanwhile.
  bool try_to_start() {
    const auto [stored, version] = backend_.registry.copy_catalog();
    const Catalog all = stored.under(backend_.options.limits);
    const Catalog catalog = request_.tenant ? all.for_scope(request_.tenant->scope) : all;
    const ast::TableSource source = source_ ? *source_ : table_named(request_.view, catalog);
    std::shared_ptr<PhysicalPlan> plan;
    const auto make_plan = [&] {
      plan = std::make_shared<PhysicalPlan>(
          plan_query(*as_query(source), catalog, settings_, QueryMode::continuous, {}, request_.tail));
    };
    std::optional<Published> published;
    if (const auto result = request_.tail == 0 ? find_result(source, catalog) : std::nullopt) {
      const auto& [scan, shape] = *result;
      published = {scan,
                   scan.source == Scan::Source::late ? layout_of(shape) : catalog.find(scan.name)->plan()->layout};
    } else {
      make_plan();
      published = as_published(*plan, source);
    }
    std::shared_ptr<Subscription> subscription;
    if (published && !read_at(version, [&] { subscription = follow_view(*published); })) return false;
    if (subscription) {
      finish(std::move(subscription));
      return true;
    }
    if (!plan) make_plan();
    bind_subscription_options(request_.from_now, all, settings_, *plan);
    return try_to_start_query(plan, version);
  }

  bool try_to_start_query(const std::shared_ptr<PhysicalPlan>& plan, uint64_t version) {
    if (request_.last) keep_only_last(*request_.last, *plan);
    const Tenant* const tenant = request_.tenant.get();
    LiveView::Setup setup{plan, nullptr, std::vector<LiveView::Input>(plan->inputs.size()),
                          backend_.query_means({}, tenant), backend_.options.state_limit};
    if (tenant != nullptr) tenant->guard(setup.means.cancellation);
    const std::string asked =
        fmt::format("{} {} {} {} {} {} {} {}\n{}", tenant != nullptr ? tenant->scope.id : "", request_.is_read_only,
                    request_.from_now, request_.tail, request_.last.value_or(forever).count(), settings_.zone.name(),
                    settings_.state_lifetime.count(), request_.view, request_.sql + '\0' + key_of(request_.parameters));
    std::shared_ptr<LiveQuery> query;
    std::string cursor_prefix;
    read_at(version, [&] {
      // Any other query lives only as long as its subscriptions, so its cursors belong to a history of their own.
      cursor_prefix = request_.from_now ? take_up_from_now(plan->options) : random_name() + '.';
      query = backend_.live_queries.find_or_start(asked, std::move(setup), !request_.is_read_only);
    });
    if (query) follow_query(query, std::move(cursor_prefix));
    return query != nullptr;
  }

  /// For the apply thread. Such a query's cursors tell where it began, so that it can be computed again from there.
  std::string take_up_from_now(ViewOptions& options) const {
    const std::string start = backend_.history + ".n";
    const LogPosition now = next(backend_.registry.position());
    const std::optional<LogPosition> first =
        position_in(std::string_view(request_.after).substr(0, request_.after.rfind('.')), start);
    if (first && *first <= now) options.resumes_from = static_cast<uint64_t>(*first);
    return fmt::format("{}{}.", start, options.resumes_from.value_or(static_cast<uint64_t>(now)));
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

  Subscription::Origin origin_for(const Shape& shape, std::string cursor_prefix, bool filters_by_age,
                                  std::shared_ptr<const KeySelection> selection = nullptr) const {
    Subscription::Origin origin{shape.schema, settings_.zone, {}, std::move(cursor_prefix)};
    if (request_.last && filters_by_age) origin.recent.emplace(age_leaf_for_last(shape), *request_.last);
    origin.queue = std::make_shared<ChangeQueue>(backend_.options.limits.subscriber_queue_bytes, request_.wake,
                                                 std::move(selection));
    origin.turn = turn_;
    origin.running = running_;
    origin.wake = request_.wake;
    return origin;
  }

  /// For the apply thread. Null if it takes a query after all.
  std::shared_ptr<Subscription> follow_view(const Published& rows) const {
    const RunningObject& object = backend_.registry.named(rows.scan.name);
    const Scan::Source which = rows.scan.source;
    // No changes come from a view when only the clock moves.
    if (request_.last && object.view->ages_by_clock()) return nullptr;
    if (request_.from_now)
      throw UserError(ErrorCode::invalid, R"("from":"now" is for a query; a view always sends its present rows first)");
    const std::shared_ptr<LiveView>& view = object.view;
    Subscription::Origin origin =
        origin_for(view->shape(which),
                   fmt::format("{}.{}{}.", backend_.history, static_cast<uint64_t>(object.created_at),
                               which == Scan::Source::late ? "l" : name_of(rows.selection.get())),
                   true, rows.selection);
    origin.layout = rows.layout;
    if (view->failure()) throw UserError(*view->failure());
    origin.post = [thread = backend_.registry.thread(), view, which](std::function<void(ResultTable&)> task) {
      thread->post([view, which, task = std::move(task)] { task(view->result(which)); });
    };
    origin.post_reading = [threads = backend_.page_threads, view](std::function<void()> task) {
      threads->post([view, task = std::move(task)] { task(); });
    };
    // What a client has kept of the `last` rows depends on a watermark that its cursor does not tell.
    // Whether a tenant could go on without a reset would tell it of the deletes of others.
    const bool may_resume = !request_.last && (!request_.tenant || !rows.selection);
    view->result(which).follow(
        origin.queue, may_resume ? position_in(request_.after, origin.cursor_prefix) : std::nullopt, request_.last);
    return std::make_shared<Subscription>(std::move(origin));
  }

  void follow_query(const std::shared_ptr<LiveQuery>& query, std::string cursor_prefix) {
    running_->set_account(query->account());
    Subscription::Origin origin = origin_for(query->plan().output, std::move(cursor_prefix), !query->ages_by_clock());
    origin.layout = query->plan().layout;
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
      // The others are about the rows of all tenants.
      origin->notices = request_.tenant ? query.plan().notices : query.notices();
      std::ranges::move(ignored_words(request_.sql), std::back_inserter(origin->notices));
      return std::make_shared<Subscription>(std::move(*origin));
    }));
  }

  Backend& backend_;
  const std::shared_ptr<WorkQueue> page_threads_;
  const SubscribeRequest request_;
  Settings settings_;
  const std::shared_ptr<RunningQuery> running_;
  std::shared_ptr<void> turn_;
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
