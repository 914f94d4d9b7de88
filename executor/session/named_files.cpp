#include "executor/session/named_files.h"

#include <iterator>

#include "planner/bind/ddl_binder.h"

namespace weir {
namespace {

/// Declares a stream for each file. `guesses` is empty, or has one for each.
NamedFiles declare_files(Backend& backend, const ast::FileUse& use, const Settings& settings,
                         const Cancellation& cancellation, std::span<GuessedFile> guesses) {
  NamedFiles named{{}, {}, guesses};
  if (use.files.empty()) return named;
  Catalog catalog = backend.catalog();
  for (size_t i = 0; i < use.files.size(); ++i) {
    const ast::FileName& file = use.files[i];
    InferredInput input = guesses.empty() ? infer_file(backend, file, use.names, cancellation) : guesses[i].input();
    const CatalogEntryPtr entry = bind_entry(
        declaration_for(file, input, catalog, {"", settings.zone.name(), backend.options.paths.base}), catalog);
    catalog.put(entry);
    StreamRulesPtr rules = backend.registry.call([&] { return backend.factory.make_rules(entry); }, &cancellation);
    if (!guesses.empty() && !guesses[i].is_certain())
      rules = std::make_shared<const StreamRules>(entry, Source{guesses[i].watch(rules->source.finite)},
                                                  backend.options.batch_rows, backend.options.limits);
    named.streams.push_back(backend.factory.make_stream(rules, StreamId{}, backend.factory.new_home()));
    std::ranges::move(input.notices, std::back_inserter(named.notices));
  }
  return named;
}

void confirm_all(std::span<GuessedFile> guesses) {
  for (GuessedFile& guess : guesses) guess.confirm();
}

}  // namespace

NamedFiles NamedFiles::for_reading(Backend& backend, const ast::FileUse& use, const Settings& settings,
                                   const Cancellation& cancellation) {
  return declare_files(backend, use, settings, cancellation, {});
}

void NamedFiles::with_guesses(Backend& backend, const ast::FileUse& use, const Settings& settings,
                              const Cancellation& cancellation, const std::function<void(NamedFiles)>& run) {
  std::vector<GuessedFile> guesses;
  guesses.reserve(use.files.size());
  for (const ast::FileName& file : use.files) guesses.emplace_back(backend, file, use.names, cancellation);
  const auto run_once = [&] {
    try {
      run(declare_files(backend, use, settings, cancellation, guesses));
    } catch (const UserError&) {
      // The error may be only that of a guess, such as a column that first appears in a later row.
      confirm_all(guesses);
      throw;
    }
  };
  for (bool is_done = false; !is_done;) {
    try {
      run_once();
      is_done = true;
    } catch (const GuessedFile::WrongGuess&) {
      cancellation.check();
    }
  }
}

void NamedFiles::confirm_guesses() const { confirm_all(guesses); }

}  // namespace weir
