#pragma once

#include "executor/connector/connectors.h"
#include "executor/ingest/arrival_clock.h"
#include "executor/runtime/engine_options.h"
#include "executor/runtime/sinks/sink_session.h"
#include "executor/runtime/stream.h"

namespace weir {

/// Makes the streams, sinks and view setups for catalog entries, with the engine's options and a place for their state.
/// For the apply thread.
class ObjectFactory {
 public:
  ObjectFactory(const EngineOptions& options, std::shared_ptr<StateStore> state, ArrivalClock& clock, TaskRunner& pool,
                std::shared_ptr<WorkQueue> apply_thread, SinkServices sink_services);

  // Any thread may call these.

  const EngineOptions& options() const { return options_; }
  /// Returns a new, unused place for state.
  StateHome new_home() const { return StateHome{state_}.fresh(); }
  /// The place that a checkpoint names, or a new one if it names none.
  StateHome stored_home(const std::string& prefix) const {
    return prefix.empty() ? new_home() : StateHome{state_, prefix};
  }
  Pipeline::Means means() const { return {pool_, options_.batch_rows, new_home()}; }
  const SinkServices& sink_services() const { return sink_services_; }
  const FileSystem& files() const { return *files_; }

  // These check the options, and contact no outside system.

  StreamRulesPtr make_rules(const CatalogEntryPtr& stream);
  StreamPtr make_stream(StreamRulesPtr rules, StreamId id, const StateHome& home) const;
  std::unique_ptr<Sink> make_sink(const CatalogEntry& sink);
  Probe make_probe(const Options& file_options);
  std::shared_ptr<const FiniteSource> make_file_source(const Options& file_options);
  /// Returns the setup of a view that has not read any input.
  LiveView::Setup view_setup(const CatalogEntryPtr& entry) const;

 private:
  PathPolicy paths_of(const CatalogEntry& entry) const;

  const EngineOptions& options_;
  std::shared_ptr<StateStore> state_;
  ArrivalClock& clock_;
  TaskRunner& pool_;
  std::shared_ptr<WorkQueue> apply_thread_;
  SinkServices sink_services_;
  std::shared_ptr<FileSystem> files_;
  Connectors connectors_;
};

}  // namespace weir
