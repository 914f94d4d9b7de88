#include "executor/session/named_files.h"

#include <iterator>

#include "planner/bind/ddl_binder.h"

namespace weir {

InferredInput infer_file(Backend& backend, const ast::FileName& file, const std::optional<std::set<std::string>>& names,
                         const Cancellation& cancellation) {
  const Options options = file_options(file);
  const InferenceRequest request{bind_text_rules(options), backend.options.limits, names,
                                 [&] { cancellation.check(); }};
  const Probe probe = backend.registry.call([&] { return backend.factory.make_probe(options); }, &cancellation);
  try {
    return probe(request, backend.query_pool);
  } catch (UserError& error) {
    error.point_to(file.path.span);
    throw;
  }
}

NamedFiles NamedFiles::for_reading(Backend& backend, const ast::FileUse& use, const Settings& settings,
                                   const Cancellation& cancellation) {
  NamedFiles named;
  if (use.files.empty()) return named;
  Catalog catalog = backend.catalog();
  for (const ast::FileName& file : use.files) {
    InferredInput input = infer_file(backend, file, use.names, cancellation);
    const CatalogEntryPtr entry = bind_entry(
        declaration_for(file, input, catalog, {"", settings.zone.name(), backend.options.paths.base}), catalog);
    catalog.put(entry);
    const StreamRulesPtr rules =
        backend.registry.call([&] { return backend.factory.make_rules(entry); }, &cancellation);
    named.streams.push_back(backend.factory.make_stream(rules, StreamId{}, backend.factory.new_home()));
    std::ranges::move(input.notices, std::back_inserter(named.notices));
  }
  return named;
}

}  // namespace weir
