#include "executor/runtime/object_factory.h"

#include "executor/connector/drill.h"

namespace weir {

ObjectFactory::ObjectFactory(const EngineOptions& options, std::shared_ptr<StateStore> state, ArrivalClock& clock,
                             TaskRunner& pool, std::shared_ptr<WorkQueue> apply_thread, SinkServices sink_services)
    : options_(options),
      state_(std::move(state)),
      clock_(clock),
      pool_(pool),
      apply_thread_(std::move(apply_thread)),
      sink_services_(std::move(sink_services)),
      files_(with_s3(options.files, options.s3_endpoint)),
      connectors_(files_, options.data_folder) {}

PathPolicy ObjectFactory::paths_of(const CatalogEntry& entry) const {
  PathPolicy paths = options_.paths;
  paths.base = entry.origin.folder;
  return paths;
}

StreamRulesPtr ObjectFactory::make_rules(const CatalogEntryPtr& stream) {
  Source source = connectors_.make_source(*stream->stream(), paths_of(*stream), clock_.wall());
  if (options_.is_drill) source = held_for_drill(std::move(source));
  return std::make_shared<const StreamRules>(stream, std::move(source), options_.batch_rows, options_.limits);
}

StreamPtr ObjectFactory::make_stream(StreamRulesPtr rules, StreamId id, const StateHome& home) const {
  return std::make_shared<Stream>(std::move(rules), id, options_.batch_rows, home, apply_thread_);
}

std::unique_ptr<Sink> ObjectFactory::make_sink(const CatalogEntry& sink) {
  std::unique_ptr<Sink> real = connectors_.make_sink(*sink.sink(), paths_of(sink), clock_.wall());
  return options_.is_drill ? held_for_drill(std::move(real)) : std::move(real);
}

Probe ObjectFactory::make_probe(const Options& file_options) {
  return connectors_.make_probe(file_options, options_.paths, clock_.wall());
}

std::shared_ptr<const FiniteSource> ObjectFactory::make_file_source(const Options& file_options) {
  StreamDefinition files;
  files.connector = file_options.required("connector");
  files.options = file_options;
  return connectors_.make_source(files, options_.paths, clock_.wall()).finite;
}

LiveView::Setup ObjectFactory::view_setup(const CatalogEntryPtr& entry) const {
  return {{entry, entry->plan()}, entry,        std::vector<LiveView::Input>(entry->plan()->inputs.size()), means(),
          options_.state_limit,   apply_thread_};
}

}  // namespace weir
