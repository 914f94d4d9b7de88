#include "executor/runtime/backfill.h"

#include <iterator>

#include "executor/dataflow/passed_gaps.h"

namespace weir {
namespace {

constexpr size_t backfill_epoch_rows = 65'536;

/// For a subscription with `last`: how long before the watermark a row of its stream can still count in one that is
/// shown.
std::optional<Duration> reach_of_last(const PhysicalPlan& plan) {
  const std::optional<size_t> age = plan.output.age_leaf();
  if (!plan.options.retention || !age || plan.inputs.size() != 1) return std::nullopt;
  const Aggregate* only = nullptr;
  for (const Step& step : plan.steps) {
    const auto* aggregate = std::get_if<Aggregate>(&step.operation);
    const bool has_no_state =
        std::holds_alternative<Filter>(step.operation) || std::holds_alternative<Project>(step.operation) ||
        std::holds_alternative<Unnest>(step.operation) || std::holds_alternative<AssignWindows>(step.operation);
    if (!has_no_state && (aggregate == nullptr || std::exchange(only, aggregate) != nullptr)) return std::nullopt;
  }
  if (only == nullptr)
    return !plan.output.window && plan.output.traits[*age].basis == TimeBasis::event ? plan.options.retention
                                                                                     : std::nullopt;
  const bool is_by_own_window =
      plan.output.window && plan.output.window->follows_watermark && plan.output.window->spec == only->window;
  if (!is_by_own_window || only->basis != TimeBasis::event || only->window.kind == WindowKind::session)
    return std::nullopt;
  return std::min(*plan.options.retention, longest_interval) + longest_window(only->window);
}

}  // namespace

UserError fell_behind(bool from_now) {
  return {from_now ? ErrorCode::limit : ErrorCode::replaced, "the query could not keep up with its input"};
}

InputGap gap_of(const Registry& registry, const LiveView::Input& input, Scan::Source source, bool from_now) {
  if (source == Scan::Source::view && !from_now) return input.view->result(source).gap();
  InputGap gap;
  for (const StreamId origin : input.view     ? input.view->origins()
                               : input.stream ? std::set{*input.stream}
                                              : std::set<StreamId>{}) {
    const StreamPtr stream = registry.stream(origin);
    if (stream && gap.is_empty()) gap = from_now ? stream->retained.end().gap : stream->gap();
  }
  if (source == Scan::Source::view) gap.event_time = input.view->output_time().watermark;
  return gap;
}

LiveView::Input input_named(const Registry& registry, const Scan& scan) {
  if (scan.is_result()) return {.view = registry.named(scan.name).view};
  if (scan.source != Scan::Source::stream) return {};
  const Stream& stream = *registry.named(scan.name).stream;
  return {stream.id, nullptr, stream.ends};
}

Backfill::Backfill(Registry& registry, StreamReader& reader, LiveView::Setup setup, std::span<const ViewStart> starts)
    : registry_(registry), reader_(reader), is_replay_(!starts.empty()), readings_(setup.inputs.size()) {
  for (size_t i = 0; LiveView::Input & input : setup.inputs) {
    const Scan& scan = setup.plan->inputs[i].scan;
    if (!input.view) input = input_named(registry, scan);
    if (input.view) input.ends = input.view->ends();
    input.gap = is_replay_
                    ? starts[i].gap
                    : gap_of(registry, input, scan.source, setup.plan->options.from_now && !scan.needs_history());
    input.is_gap_harmless =
        input.stream &&
        has_clock_passed_gap(*setup.plan, i, registry.stream(*input.stream)->definition(), input.gap, registry.clock());
    ++i;
  }
  view_ = std::make_shared<LiveView>(std::move(setup));
  view_->set_replaying(is_replay_);
  for (size_t i = 0; i < readings_.size(); ++i) open(i, is_replay_ ? &starts[i] : nullptr);
  check_lookups();
}

SnapshotRequest Backfill::request_for(size_t input) const {
  SnapshotRequest request{.page_bytes = size_t{256} << 10U, .cancellation = view_->cancellation()};
  // A view counts all of its input, and must do the same in a replay.
  if (view_->entry()) return request;
  request.page_bytes = SnapshotRequest{}.page_bytes;
  request.may_be_refused = true;
  const ScanBounds bounds = scan_bounds(view_->plan(), input);
  if (const StreamPtr& stream = readings_[input].stream) {
    request.rows = rows_within(bounds, stream->definition());
    const Instant watermark = stream->status->watermark();
    if (const std::optional<Duration> reach = reach_of_last(view_->plan());
        reach && is_finite(watermark) && !stream->table)
      request.rows.time.first = std::max(request.rows.time.first, delayed(watermark, *reach));
  } else {
    request.rows = rows_within(bounds, view_->inputs()[input].view->shape(view_->plan().inputs[input].scan.source));
  }
  return request;
}

void Backfill::open(size_t input, const ViewStart* recorded) {
  const Scan& scan = view_->plan().inputs[input].scan;
  ViewStart& start = starts_.emplace_back(ViewStart{{}, view_->inputs()[input].gap});
  if (scan.source != Scan::Source::stream) return;
  Reading& reading = readings_[input];
  Stream& stream = *(reading.stream = registry_.named(scan.name).stream);
  const bool from_now = view_->plan().options.from_now && !scan.needs_history();
  const LogPosition first = stream.retained.begin().position;
  const std::optional<uint64_t>& resumed = view_->plan().options.resumes_from;
  start.position = recorded != nullptr ? recorded->position
                   : !from_now         ? first
                   : resumed           ? std::max(LogPosition{*resumed}, first)
                                       : next(registry_.position());
  reading.may_have_lost_rows = from_now && resumed && LogPosition{*resumed} < first && !stream.gap().is_empty();
  reading.unread_from = start.position;
  // A copy of input that ends may be begun again. A replay reads what was retained at first, unless a table has it all.
  if (stream.table || (!stream.ends && !from_now && recorded == nullptr)) {
    reading.first = reader_.cut_of(stream, scan.needs_history(), request_for(input));
    reading.unread_from = next(registry_.position());
  }
  if (view_->entry())
    reading.hold =
        registry_.holds().hold(stream, stream.table ? reading.unread_from : start.position, describe(*view_->entry()));
  reading.has_all = from_now && stream.ends;
  if (reading.has_all) view_->run(input, {{}, Frontier::of_stream(end_of_time, registry_.clock())});
}

void Backfill::check_lookups() const {
  for (size_t table = 0; table < readings_.size() && !is_replay_; ++table) {
    if (!view_->plan().inputs[table].scan.needs_history()) continue;
    for (size_t i = 0; i < readings_.size(); ++i) {
      const StreamPtr& stream = readings_[i].stream;
      if (stream && stream->definition().key.empty() && !view_->plan().inputs[i].scan.is_looked_up)
        reader_.check_can_look_up(*readings_[table].stream, *stream, starts_[i].position);
    }
  }
}

std::vector<std::optional<StreamCut>> Backfill::unread_logs() {
  std::vector<std::optional<StreamCut>> cuts(readings_.size());
  for (size_t i = 0; i < readings_.size(); ++i) {
    Reading& reading = readings_[i];
    if (!reading.stream || reading.has_all || reading.stream->writer->is_dropped) continue;
    const LogPosition retained_from = reading.stream->retained.begin().position;
    // A copy that was begun again has made its earlier updates void.
    if (reading.stream->ends) reading.unread_from = std::max(reading.unread_from, retained_from);
    if (!reading.hold && !reading.first && reading.unread_from < retained_from)
      throw fell_behind(view_->plan().options.from_now);
    StreamCut& cut = cuts[i].emplace(reader_.cut_from(*reading.stream, reading.unread_from));
    reading.unread_from = next(registry_.position());
    if (!reading.first) continue;
    StreamCut first = std::move(*reading.first);
    reading.first.reset();
    first.stretches.push_back(cut.stretches[0]);
    first.time = cut.time;
    cut = std::move(first);
  }
  return cuts;
}

/// A replay must build the view whatever it costs, and a subscription's query is checked as any query is.
void Backfill::check_state_can_grow() const {
  if (view_->entry() && !is_replay_) view_->state_store().check_can_grow();
}

size_t Backfill::read(std::vector<std::optional<StreamCut>> logs, std::vector<EpochSource> sources) {
  // Keys expire between commits, so each must then be an epoch.
  const size_t epoch_rows = view_->plan().forgets_keys() ? 0 : backfill_epoch_rows;
  for (size_t i = 0; i < logs.size(); ++i) {
    std::optional<StreamCut>& log = logs[i];
    if (!log) continue;
    log->start = view_->input_time(i);
    sources[i] =
        reader_.read(std::move(*log), {epoch_rows, view_->plan().inputs[i].scanned, nullptr, view_->cancellation()});
  }
  size_t rows = 0;
  read_in_step(view_->plan(), std::move(sources), [&](size_t input, Epoch epoch) {
    view_->cancellation().check();
    check_state_can_grow();
    rows += count_rows(epoch.batches);
    const Instant clock = epoch.time.clock;
    view_->run(input, std::move(epoch));
    // A subscription to the last minute of a long stream must not first hold all of it.
    if (!view_->entry() && view_->plan().options.retention) view_->end(true, clock, {});
    return !view_->failure();
  });
  return rows;
}

void Backfill::catch_up(bool may_copy) {
  const Cancellation& cancellation = view_->cancellation();
  std::vector<EpochSource> in_place(readings_.size());
  for (size_t i = 0; i < readings_.size(); ++i) {
    Reading& reading = readings_[i];
    const auto source = reading.stream && !reading.has_all ? reading.stream->rules()->source.finite : nullptr;
    if (!source) continue;
    const bool is_copied = registry_.call([&] { return !reading.stream->is_read_in_place(); }, &cancellation);
    if (!may_copy && !is_copied && !source->is_repeatable()) throw only_reads("use up a pipe");
    reading.has_all = (!reader_.is_worth_copying() || (!may_copy && !is_copied)) && source->is_repeatable();
    if (reading.has_all) {
      in_place[i] = reader_.read_in_place(reading.stream, view_->plan().inputs[i].scanned, reading.notes);
    } else {
      reading.notes = reader_.copy_to_log(reading.stream, cancellation);
    }
  }
  // Each round reads what came during the one before. Should ingest be the faster, `read_rest` has more to do.
  constexpr int most_rounds = 8;
  for (int round = 0; round < most_rounds &&
                      std::ranges::any_of(readings_, [](const Reading& each) { return each.stream != nullptr; });
       ++round) {
    std::vector<std::optional<StreamCut>> logs = registry_.call([this] { return unread_logs(); }, &cancellation);
    if (read(std::move(logs), std::exchange(in_place, std::vector<EpochSource>(readings_.size()))) <
        backfill_epoch_rows)
      break;
  }
}

Backfill::Rest Backfill::take_rest() {
  // A replay will find the tables as they are now.
  if (view_->entry()) check_lookups();
  Rest rest{unread_logs(), {}};
  for (size_t i = 0; i < readings_.size(); ++i) {
    const StreamPtr& stream = readings_[i].stream;
    const std::shared_ptr<LiveView>& upstream = view_->inputs()[i].view;
    auto& [rows, time] = rest.views.emplace_back(nullptr, Frontier::of_stream(end_of_time, registry_.clock()));
    if (stream && stream->writer->is_dropped)
      view_->stop({ErrorCode::unknown_name, fmt::format("the stream {} was dropped", shown(stream->name))});
    if (upstream && upstream->failure()) view_->stop(*upstream->failure());
    if (!upstream || view_->failure()) continue;
    const ViewOptions& options = view_->plan().options;
    SnapshotRequest request = request_for(i);
    request.rows.changed_from = LogPosition{options.resumes_from.value_or(0)};
    std::tie(rows, time) = upstream->contents(view_->plan().inputs[i].scan.source, std::move(request));
    if (options.from_now && !options.resumes_from) rows = nullptr;
  }
  return rest;
}

void Backfill::read_rest(Rest rest) {
  for (size_t i = 0; i < readings_.size(); ++i) {
    // A query that catches up for a second time has had its constants.
    if (readings_[i].stream || view_->input_time(i).ended()) continue;
    const auto [next_rows, time] = std::move(rest.views[i]);
    while (std::optional<Batch> batch = next_rows && !view_->failure() ? next_rows() : std::nullopt) {
      check_state_can_grow();
      view_->run(i, {{std::move(*batch)}, {}});
    }
    view_->run(i, {view_->inputs()[i].view ? std::vector<Batch>{} : std::vector{Batch{1}}, time});
  }
  read(std::move(rest.streams), std::vector<EpochSource>(readings_.size()));
}

void Backfill::skip_to(LogPosition position) {
  for (Reading& reading : readings_) reading.unread_from = next(position);
}

std::vector<std::string> Backfill::notices() const {
  std::vector<std::string> all = view_->plan().notices;
  for (size_t i = 0; i < readings_.size(); ++i) {
    std::ranges::move(readings_[i].notes.notices(), std::back_inserter(all));
    if (readings_[i].stream && !view_->plan().options.from_now && !view_->has_history() && !starts_[i].gap.is_empty() &&
        !view_->inputs()[i].is_gap_harmless)
      all.push_back(trimmed_notice(*readings_[i].stream, starts_[i].gap));
    if (readings_[i].may_have_lost_rows)
      all.push_back(fmt::format("the stream {} no longer has all rows since this subscription began",
                                shown(readings_[i].stream->name)));
  }
  return all;
}

}  // namespace weir
