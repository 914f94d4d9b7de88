#include "executor/runtime/registry.h"

#include <fmt/core.h>

#include <iterator>

namespace weir {

UserError was_dropped(const CatalogEntry& entry) { return {ErrorCode::unknown_name, describe(entry) + " was dropped"}; }
UserError was_replaced(const CatalogEntry& entry) { return {ErrorCode::replaced, describe(entry) + " was replaced"}; }

Registry::Registry(Builtins builtins, std::shared_ptr<WorkQueue> apply_thread)
    : thread_(std::move(apply_thread)), catalog_(std::move(builtins)), dataflow_([this](StreamId id) {
        const StreamPtr found = stream(id);
        return found ? found->gap() : InputGap{};
      }) {}

void Registry::check_owner() const {
  if (!thread_->is_current()) throw std::logic_error("the registry was used on a thread that does not own it");
}

std::pair<Catalog, uint64_t> Registry::copy_catalog() const {
  const std::lock_guard lock(names_mutex_);
  return {published_catalog_, catalog_version_};
}

void Registry::publish_catalog() {
  const std::lock_guard lock(names_mutex_);
  published_catalog_ = catalog();
  ++catalog_version_;
}

std::vector<StreamWriterPtr> Registry::writers() const {
  std::vector<StreamWriterPtr> all;
  std::ranges::transform(streams(), std::back_inserter(all), &Stream::writer);
  return all;
}

std::vector<StreamPtr> Registry::streams() const {
  std::vector<StreamPtr> all;
  for (const RunningObject& object : objects()) {
    if (object.stream) all.push_back(object.stream);
  }
  return all;
}

const RunningObject& Registry::named(std::string_view name) const { return owned().find(name); }

const RunningObject& Registry::find(std::string_view name) const {
  const auto found = std::ranges::find_if(
      objects_, [name](const RunningObject& object) { return same_name(object.entry->name, name); });
  if (found == objects_.end()) throw std::logic_error("a plan names an object that does not run");
  return *found;
}

StreamPtr Registry::stream(StreamId id) const {
  const auto found = std::ranges::find(objects(), static_cast<LogPosition>(id), &RunningObject::created_at);
  return found == objects_.end() ? nullptr : found->stream;
}

StreamPtr Registry::stream(const ast::Name& name) const {
  const std::lock_guard lock(names_mutex_);
  return find(catalog_.get(name, ast::ObjectKind::stream)->name).stream;
}

void Registry::add(RunningObject object) {
  check_owner();
  const std::lock_guard lock(names_mutex_);
  catalog_.put(object.entry);
  objects_.push_back(std::move(object));
}

void Registry::alter(const StreamRulesPtr& rules, Duration elapsed) {
  check_owner();
  const std::lock_guard lock(names_mutex_);
  RunningObject& object = *std::ranges::find(objects_, catalog_.find(rules->entry->name), &RunningObject::entry);
  object.stream->writer->alter(rules, elapsed);
  catalog_.put(object.entry = rules->entry);
}

RunningObject Registry::take(std::string_view name) {
  check_owner();
  const std::lock_guard lock(names_mutex_);
  const auto found = std::ranges::find(objects_, catalog_.find(name), &RunningObject::entry);
  RunningObject object = std::move(*found);
  objects_.erase(found);
  catalog_.remove(object.entry);
  return object;
}

RunningObject Registry::drop(const CatalogEntryPtr& entry) {
  RunningObject object = take(entry->name);
  const UserError why = was_dropped(*entry);
  if (object.view) dataflow_.cut_off(*object.view, why);
  if (object.stream) {
    object.stream->writer->is_dropped = true;
    dataflow_.cut_off(object.stream->id, why);
  }
  return object;
}

RunningObject Registry::retire(std::string_view name) {
  RunningObject object = take(name);
  if (object.view) object.view->retire(was_replaced(*object.entry));
  return object;
}

void Registry::remove_sinks() {
  for (RunningObject& object : objects_) object.sink.reset();
}

void Registry::resume_at(LogPosition position, Instant clock) {
  owned().position_ = position;
  clock_ = clock;
}

std::vector<ViewStop> Registry::take_new_stops() {
  std::vector<ViewStop> stops;
  for (RunningObject& object : owned().objects_) {
    if (!object.view || object.view->has_passing_failure()) continue;
    const std::optional<UserError>& failure = object.view->failure();
    if (failure && !std::exchange(object.is_stop_recorded, true))
      stops.push_back({object.entry->name, position_, failure->code() == ErrorCode::limit, failure->what()});
  }
  return stops;
}

void Registry::review_caps() const {
  for (const RunningObject& object : objects()) {
    if (object.stream) object.stream->writer->set_refusal(refusal_for(*object.stream));
  }
}

std::optional<UserError> Registry::refusal_for(const Stream& stream) const {
  if (stream.definition().retention_bytes == UINT64_MAX) return std::nullopt;
  if (std::optional<UserError> refusal = holds_.refusal_for(stream)) return refusal;
  if (stream.retained.bytes() <= stream.definition().retention_bytes) return std::nullopt;
  const std::shared_ptr<LiveView> held = dataflow_.held_reader_of(stream.id);
  if (!held) return std::nullopt;
  return UserError(
      ErrorCode::disk_full,
      fmt::format("the stream {} is at its 'retention.bytes' of {}, and its rows are kept for {}, which is held",
                  shown(stream.name), size_text(stream.definition().retention_bytes), describe(*held->entry())),
      {}, "replace or drop that, or raise the cap with ALTER STREAM");
}

Instant Registry::next_tick() const {
  Instant tick = dataflow_.next_tick();
  for (const StreamPtr& stream : streams()) {
    if (stream->next_trim() < tick && !dataflow_.held_reader_of(stream->id)) tick = stream->next_trim();
  }
  return tick;
}

LogNeeds Registry::log_needs() const {
  LogNeeds needs{position_, {}};
  for (const StreamPtr& stream : streams()) needs.streams[stream->id] = stream->retained.begin().position;
  holds_.add_to(needs);
  return needs;
}

}  // namespace weir
