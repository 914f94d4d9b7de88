
#include "executor/session/row_giver.h"
#include "executor/session/sys/system_table.h"
#include "executor/session/sys/system_tables.h"
#include "executor/session/transaction.h"
#include "planner/bind/query_binder.h"

namespace weir {
namespace {

/// Nets a one-off query's rows into changes, holding only the rows that can still change.
class Changelog {
 public:
  Changelog(const PhysicalPlan& plan, size_t batch_rows, const StateHome& home)
      : table_(plan.output, {batch_rows, plan.publish_every, false}, home) {
    table_.follow(queue_);
  }

  void write(const Epoch& epoch, const StatementContext& context) {
    table_.begin(position_ = next(position_));
    table_.apply(epoch.batches);
    table_.publish(epoch.time, false);
    table_.relieve();
    while (const auto item = queue_->take()) {
      if (const auto* changes = std::get_if<ChangeSetPtr>(&*item))
        context.receiver.changes(**changes, context.backend.query_pool);
    }
  }

 private:
  ResultTable table_;
  std::shared_ptr<ChangeQueue> queue_ = std::make_shared<ChangeQueue>(SIZE_MAX, [] {});
  LogPosition position_{};
};

/// A query that reads what is there, and ends.
class OneOffQuery {
 public:
  OneOffQuery(const StatementContext& context, const ast::Query& query)
      : context_(context),
        backend_(context.backend),
        means_(backend_.query_means(context.cancellation(), context.script.tenant.get())),
        giver_(context, means_.home.budget()) {
    while (!try_to_begin(query)) context.cancellation().check();
    for (const std::shared_ptr<SinkDriver>& sink : std::exchange(writers_, {})) sink->catch_up();
    // A pipe may never end, and its rows are awaited as they come.
    means_.may_postpone = !context.script.changelog && std::ranges::none_of(inputs_, [](const Input& input) {
      return input.stream && !input.cut && !input.stream->rules()->source.finite->is_repeatable();
    });
    pipeline_ = std::make_unique<Pipeline>(plan_, means_);
    if (context.script.changelog)
      changelog_ = std::make_unique<Changelog>(plan_, means_.batch_rows, means_.home.fresh());
    context.running.set_account(means_.home.budget());
  }

  void run() {
    std::vector<EpochSource> sources(inputs_.size());
    for (size_t i = 0; i < sources.size(); ++i) sources[i] = with_end(open(plan_.inputs[i], inputs_[i]));
    read_in_step(plan_, std::move(sources),
                 [this](size_t input, Epoch epoch) { return feed(input, std::move(epoch)); });
    context_.files.confirm_guesses();
    begin();
    give_held_rows();
    for (const Input& input : inputs_) add_notices_of_input(input.notes.notices(context_.files.streams.empty()));
    add_notices(plan_.notices);
    add_notices(context_.files.notices);
    if (!plan_.hides_notices) add_notices(pipeline_->counters().notices("ALLOWED LATENESS UNBOUNDED counts every row"));
    context_.tell_ignored_words();
    for (const std::string& notice : notices_) context_.receiver.notice(notice);
    context_.receiver.end();
  }

  const PhysicalPlan& plan() const { return plan_; }
  const ValueErrors& errors() const { return pipeline_->counters().errors; }

  /// The first scan's time is how long the steps waited for all.
  std::vector<OperatorWork> work(const Meter& whole) const {
    std::vector<OperatorWork> all = pipeline_->work();
    all[0].time = whole.work().time - steps_.work().time;
    return all;
  }

 private:
  /// A view's rows, or a stream's: in the log up to a cut, or else where its source lies.
  struct Input {
    std::shared_ptr<LiveView> view;
    ResultTable::RowSource view_rows;
    StreamPtr stream;
    std::optional<StreamCut> cut;
    InputNotes notes;
    ScanBounds bounds;
  };

  void add_notices(const std::vector<std::string>& more) { notices_.insert(notices_.end(), more.begin(), more.end()); }
  /// These are about the rows of all tenants.
  void add_notices_of_input(const std::vector<std::string>& more) {
    if (!context_.script.tenant) add_notices(more);
  }

  /// Plans the query, and fixes what it will see. Returns false if the catalog has changed in between.
  bool try_to_begin(const ast::Query& query) {
    const auto [catalog, version] = context_.catalog();
    plan_ = plan_query(query, catalog, context_.script.settings,
                       context_.script.changelog ? QueryMode::changelog : QueryMode::one_off);
    context_.running.set_reads(plan_.reads);
    if (context_.transaction != nullptr) context_.transaction->check_can_read(plan_, context_);
    inputs_ = std::vector<Input>(plan_.inputs.size());
    const auto is_beside_registry = [](const PlanInput& input) {
      return input.scan.source == Scan::Source::system && !needs_registry(input.scan.name);
    };
    if (std::ranges::all_of(plan_.inputs, is_beside_registry)) return true;
    if (!turn_ && !context_.script.is_own) turn_ = backend_.queries.take_turn_to_select();

    std::vector<ScanBounds> bounds(inputs_.size());
    for (size_t i = 0; i < bounds.size(); ++i) bounds[i] = scan_bounds(plan_, i);
    bool is_current = false;
    const auto take_inputs = [&, planned_version = version] {
      is_current = backend_.registry.catalog_version() == planned_version;
      for (size_t i = 0; is_current && i < inputs_.size(); ++i) take_input(plan_.inputs[i].scan, bounds[i], inputs_[i]);
      if (is_current) check_lookups();
    };
    backend_.applier.read(take_inputs, context_.cancellation());
    return is_current;
  }

  void check_lookups() const {
    for (size_t table = 0; table < inputs_.size(); ++table) {
      for (size_t i = 0; plan_.inputs[table].scan.needs_history() && i < inputs_.size(); ++i) {
        const std::optional<StreamCut>& cut = inputs_[i].cut;
        if (cut && !cut->stretches.empty() && !plan_.inputs[i].scan.is_looked_up &&
            inputs_[i].stream->definition().key.empty())
          backend_.reader.check_can_look_up(*inputs_[table].stream, *inputs_[i].stream, cut->stretches[0].first);
      }
    }
  }

  SnapshotRequest request_for(RowSelection rows) {
    return {std::move(rows), giver_.page_bytes(), true, context_.cancellation()};
  }

  /// For the apply thread: the sink of an `INSERT INTO` that table, if there is one.
  std::shared_ptr<SinkDriver> writer_of(const Stream& table) const {
    for (const RunningObject& object : backend_.registry.objects()) {
      if (object.sink && same_name(object.entry->sink()->name, table.name)) return object.sink;
    }
    return nullptr;
  }

  bool is_written(const Stream& table) const { return table.definition().is_updated_outside || writer_of(table); }

  /// For the apply thread: fixes what the query will see.
  void take_input(const Scan& scan, const ScanBounds& bounds, Input& input) {
    const auto& [source, name, is_looked_up, reads_versions, ends] = scan;
    if (source == Scan::Source::stream) {
      Stream& stream = *(input.stream = context_.stream(name));
      input.bounds = bounds;
      if (const std::shared_ptr<SinkDriver> writer = writer_of(stream)) writers_.push_back(writer);
      const bool is_read_afresh =
          (is_looked_up || is_written(stream)) && stream.ends && stream.rules()->source.finite->is_repeatable();
      if (!stream.is_read_in_place() && !is_read_afresh)
        input.cut = backend_.reader.cut_of(stream, scan.needs_history() || context_.script.changelog,
                                           request_for(rows_within(bounds, stream.definition())));
      if (const InputGap gap = stream.gap(); !gap.is_empty()) add_notices_of_input({trimmed_notice(stream, gap)});
    } else if (scan.is_result()) {
      LiveView& view = *(input.view = backend_.registry.named(name).view);
      input.view_rows = view.contents(source, request_for(rows_within(bounds, view.shape(source)))).first;
      if (view.hold_reason() && !plan_.hides_notices)
        notices_.push_back(fmt::format("the view {} is held, so its rows are not up to date", shown(name)));
      for (const std::string& notice : view.counters().notices_of_rows())
        add_notices_of_input({fmt::format("in the view {}, {}", shown(name), notice)});
    }
  }

  /// A file's rows are counted when it is read, so those that no statement has read yet are read now.
  EpochSource read_system_table(const std::string& name) {
    std::vector<StreamPtr> unread;
    if (context_.script.settings.counts_files && describes_streams(name)) {
      backend_.registry.call([&] {
        unread = backend_.registry.streams();
        std::erase_if(unread, [this](const StreamPtr& stream) {
          return !stream->is_read_in_place() || stream->last_reading || is_written(*stream);
        });
      });
    }
    for (const StreamPtr& stream : unread) {
      try {
        count_rows_of(stream);
      } catch (const UserError& error) {
        context_.cancellation().check();
        notices_.push_back(fmt::format("the stream {} could not be counted: {}", shown(stream->name), error.what()));
      }
    }
    const sys::Sources sources{backend_.registry,         backend_.checkpointer,
                               backend_.queries,          backend_.query_pool.threads(),
                               &context_.script.settings, &backend_.refusals};
    const auto on_its_thread = [this, needs = needs_registry(name)](auto work) {
      return needs ? backend_.registry.call(work, &context_.cancellation()) : work();
    };
    return [on_its_thread, next = on_its_thread([&] { return system_table_rows(name, sources); })] {
      std::vector<Batch> batches = on_its_thread(std::ref(next));
      return batches.empty() ? std::nullopt : std::optional{Epoch{std::move(batches), {}}};
    };
  }

  void count_rows_of(const StreamPtr& stream) {
    if (!stream->rules()->source.finite->is_repeatable()) {
      if (!context_.script.is_read_only) backend_.reader.copy_to_log(stream, context_.cancellation());
      return;
    }
    InputNotes notes;
    for (const EpochSource next = backend_.reader.read_in_place(stream, {}, notes); next();)
      context_.cancellation().check();
  }

  EpochSource open(const PlanInput& planned, Input& input) {
    if (input.stream) return with_own_writes(open_stream(planned, input), *input.stream);
    if (planned.scan.source == Scan::Source::system) return read_system_table(planned.scan.name);
    if (!input.view_rows)
      return [this] { return Epoch{{Batch{1}}, Frontier::of_stream(end_of_time, backend_.clock.now().clock)}; };
    return [&input]() -> std::optional<Epoch> {
      std::optional<Batch> batch = input.view_rows();
      if (!batch) return std::nullopt;
      // To this query they are a table's rows, whether or not they can still change in the view.
      batch->states.clear();
      return Epoch{{std::move(*batch)}, {}};
    };
  }

  EpochSource open_stream(const PlanInput& planned, Input& input) {
    if (!input.cut) {
      const bool is_pipe = !input.stream->rules()->source.finite->is_repeatable();
      trickles_ = trickles_ || is_pipe;
      if (is_pipe && context_.script.is_read_only) throw only_reads("use up a pipe");
      if (!is_pipe || context_.is_last)
        return backend_.reader.read_in_place(input.stream, planned.scanned, input.notes, input.bounds);
      input.notes = backend_.reader.copy_to_log(input.stream, context_.cancellation());
      input.cut =
          backend_.registry.call([&] { return backend_.reader.cut_of(*input.stream, true); }, &context_.cancellation());
    }
    // A changelog shows the changes of each commit.
    return backend_.reader.read(std::move(*input.cut), {changelog_ ? 0 : LogReading::Pace{}.epoch_rows, planned.scanned,
                                                        nullptr, context_.cancellation()});
  }

  /// What a transaction holds for the table that it is updating follows the stored rows.
  EpochSource with_own_writes(EpochSource stored, const Stream& table) const {
    if (!context_.own_writes || context_.own_writes->table != table.name) return stored;
    return [stored = std::move(stored),
            held = context_.transaction->rows_for(*context_.own_writes, context_.script.settings.now),
            time = Frontier{}, has_read = false]() mutable {
      std::optional<Epoch> epoch = has_read ? std::nullopt : stored();
      has_read = !epoch;
      if (epoch) time = epoch->time;
      return epoch || held.empty() ? epoch : Epoch{std::exchange(held, {}), time};
    };
  }

  /// Its last epoch, and only that, ends the input.
  EpochSource with_end(EpochSource source) {
    return [this, source = std::move(source), has_ended = false]() mutable -> std::optional<Epoch> {
      if (has_ended) return std::nullopt;
      std::optional<Epoch> epoch = source();
      if (!epoch) epoch = {{}, Frontier::of_stream(end_of_time, backend_.clock.now().clock)};
      has_ended = epoch->time.ended();
      return epoch;
    };
  }

  /// The header waits for the first rows, so that a query that cannot read its input prints only its error.
  void begin() {
    if (!std::exchange(has_begun_, true))
      context_.receiver.begin({plan_.output.schema, context_.script.settings.zone, trickles_,
                               context_.cancellation().token(), [this] { return plan_.layout; }});
  }

  bool feed(size_t input, Epoch rows) {
    context_.cancellation().check();
    steps_.time([&] { pipeline_->run(input, std::move(rows), [this](const Epoch& output) { deliver(output); }); });
    return !pipeline_->is_full();
  }

  void deliver(const Epoch& output) {
    constexpr size_t most_held_bytes = size_t{32} << 20U;
    if (changelog_) {
      if (count_rows(output.batches) > 0) begin();
      return changelog_->write(output, context_);
    }
    if (count_rows(output.batches) == 0) return;
    held_.insert(held_.end(), output.batches.begin(), output.batches.end());
    if (context_.files.has_guesses()) {
      const size_t bytes = held_room_.bytes() + count_bytes(output.batches);
      if (bytes <= most_held_bytes && held_room_.try_resize(bytes)) return;
      context_.files.confirm_guesses();
    }
    begin();
    give_held_rows();
  }

  void give_held_rows() {
    giver_.give(std::exchange(held_, {}));
    held_room_.resize(0);
  }

  const StatementContext& context_;
  Backend& backend_;
  std::shared_ptr<void> turn_;
  Pipeline::Means means_;
  RowGiver giver_;
  /// The rows that wait until the types of the query's files are certain.
  std::vector<Batch> held_;
  Reservation held_room_{means_.home.budget()};
  PhysicalPlan plan_;
  std::unique_ptr<Pipeline> pipeline_;
  std::unique_ptr<Changelog> changelog_;
  Meter steps_;

  std::vector<Input> inputs_;
  /// The sinks that write the outside tables among them.
  std::vector<std::shared_ptr<SinkDriver>> writers_;
  std::vector<std::string> notices_;
  bool trickles_ = false;
  bool has_begun_ = false;
};

class Collector final : public ResultReceiver {
 public:
  Collector(const std::function<void(std::span<const Batch>)>& take_rows, std::vector<std::string>& notices)
      : take_rows_(take_rows), notices_(notices) {}

  void rows(std::span<const Batch> batches, TaskRunner& /*pool*/) override {
    if (take_rows_) take_rows_(batches);
  }
  void notice(const std::string& text) override { notices_.push_back(text); }

 private:
  const std::function<void(std::span<const Batch>)>& take_rows_;
  std::vector<std::string>& notices_;
};

}  // namespace

Analysis analyze_select(const StatementContext& context, const ast::Query& query,
                        const std::function<void(std::span<const Batch>)>& take_rows, const Schema* expected) {
  Analysis analysis;
  Collector receiver(take_rows, analysis.notices);
  // The text is left out, since a long script would be copied for each of its statements.
  const Script& whole_script = context.script;
  const Script script{.sql = {},
                      .settings = whole_script.settings,
                      .changelog = whole_script.changelog && !take_rows,
                      .is_read_only = whole_script.is_read_only,
                      .is_own = whole_script.is_own,
                      .tenant = whole_script.tenant};
  const StatementContext quiet{context.backend,   script,          context.statement,           receiver,
                               context.running,   context.is_last, {context.files.streams, {}}, context.transaction,
                               context.own_writes};
  OneOffQuery running(quiet, query);
  if (expected != nullptr && running.plan().output.schema != *expected)
    throw UserError(ErrorCode::replaced, "what the query reads was replaced meanwhile");
  Meter whole;
  whole.time([&] { running.run(); });
  analysis.plan = running.plan();
  analysis.errors = running.errors();
  analysis.work = running.work(whole);
  return analysis;
}

void run_select(const StatementContext& context, const ast::Select& select) {
  if (!try_key_read(context, *select.query)) OneOffQuery(context, *select.query).run();
}

}  // namespace weir
