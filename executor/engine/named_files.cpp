#include "executor/engine/named_files.h"

#include "planner/bind/ddl_binder.h"

namespace weir {

InferredInput infer_file(Core& core, const ast::FileName& file, const std::optional<std::set<std::string>>& names,
                         const std::stop_token& cancelled) {
  const Options options = file_options(file);
  const InferenceRequest request{bind_text_rules(options), core.options.limits, names,
                                 [&] { check_not_cancelled(core, cancelled); }};
  const Probe probe = core.coordinator->call(
      [&] { return core.connectors.make_probe(options, core.options.paths, core.clock.wall()); });
  return probe(request, core.pool);
}

NamedFiles NamedFiles::for_reading(Core& core, const ast::FileUse& use, const Script& script) {
  NamedFiles named;
  if (use.files.empty()) return named;
  Catalog catalog = core.coordinator->call([&] { return core.registry.catalog(); });
  for (const ast::FileName& file : use.files) {
    InferredInput input = infer_file(core, file, use.names, script.cancelled);
    const CatalogEntryPtr entry = bind_entry(
        declaration_for(file, input, catalog, {"", script.settings.zone.name(), core.options.paths.base}), catalog);
    catalog.put(entry);
    named.streams.push_back(std::make_shared<Stream>(core.coordinator->call([&] { return core.make_rules(entry); }),
                                                     StreamId{}, core.options.batch_rows, core.new_home()));
    std::ranges::move(input.notices, std::back_inserter(named.notices));
  }
  return named;
}

}  // namespace weir
