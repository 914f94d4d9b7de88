#include "executor/session/guessed_file.h"

#include "planner/bind/ddl_binder.h"

namespace weir {
namespace {

InferredInput probe_file(Backend& backend, const ast::FileName& file, InferenceRequest request,
                         const Cancellation& cancellation) {
  const Options options = file_options(file);
  request.rules = bind_text_rules(options);
  request.limits = backend.options.limits;
  request.check_cancelled = [&] { cancellation.check(); };
  const Probe probe = backend.registry.call([&] { return backend.factory.make_probe(options); }, &cancellation);
  try {
    return probe(request, backend.query_pool);
  } catch (UserError& error) {
    error.point_to(file.path.span);
    throw;
  }
}

bool are_alike(const InferredInput& a, const InferredInput& b) {
  return a.columns == b.columns && a.options == b.options && a.notices == b.notices;
}

}  // namespace

InferredInput infer_file(Backend& backend, const ast::FileName& file, const std::optional<std::set<std::string>>& names,
                         const Cancellation& cancellation) {
  return probe_file(backend, file, {{}, {}, names}, cancellation);
}

class GuessedFile::Reader final : public PartitionReader {
 public:
  Reader(GuessedFile& guess, const FiniteSource& source, std::string name, InputSchema schema, size_t readers)
      : guess_(guess), name_(std::move(name)), schema_(std::move(schema)) {
    schema_.surveys = true;
    schema_.surveyed_keys = guess.names_;
    schema_.sample = &guess.survey_->columns;
    // A skipped folder or a skipped column of CSV would not be surveyed.
    is_whole_ = schema_.ranges.empty() || schema_.outside_fields.empty();
    for (size_t leaf = 0; leaf < schema_.leaves.size() && schema_.rules.format == FormatKind::csv; ++leaf) {
      const std::string& column = schema_.leaves[leaf].name;
      if (schema_.surveys_key(column) && schema_.sample->find(column) != nullptr) schema_.wanted[leaf] = true;
    }
    reader_ = source.open(name_, schema_, readers);
  }

  std::optional<DecodedRows> read(TaskRunner& runner) override {
    std::optional<DecodedRows> rows = reader_->read(runner);
    if (rows) {
      guess_.check(*rows);
    } else if (is_whole_ && guess_.unread_.erase(name_) > 0 && guess_.unread_.empty()) {
      guess_.is_certain_ = true;
    }
    return rows;
  }

 private:
  GuessedFile& guess_;
  std::string name_;
  InputSchema schema_;
  bool is_whole_;
  std::unique_ptr<PartitionReader> reader_;
};

class GuessedFile::Watching final : public FiniteSource {
 public:
  Watching(GuessedFile& guess, std::shared_ptr<const FiniteSource> source)
      : guess_(guess), source_(std::move(source)) {}

  std::vector<std::string> partitions() const override { return source_->partitions(); }
  bool is_repeatable() const override { return source_->is_repeatable(); }

  std::unique_ptr<PartitionReader> open(const std::string& partition, const InputSchema& schema,
                                        size_t readers) const override {
    if (guess_.is_certain_) return source_->open(partition, schema, readers);
    return std::make_unique<Reader>(guess_, *source_, partition, schema, readers);
  }

 private:
  GuessedFile& guess_;
  std::shared_ptr<const FiniteSource> source_;
};

GuessedFile::GuessedFile(Backend& backend, const ast::FileName& file, const std::optional<std::set<std::string>>& names,
                         const Cancellation& cancellation)
    : backend_(backend), file_(file), names_(names), cancellation_(cancellation) {
  InferenceRequest request{{}, {}, names};
  request.take_sample = [this](std::unique_ptr<InputSurvey> survey, const std::vector<std::string>& files) {
    survey_ = std::move(survey);
    surveyed_ = survey_->conclude();
    unread_ = {files.begin(), files.end()};
  };
  input_ = probe_file(backend, file, std::move(request), cancellation);
  is_certain_ = survey_ == nullptr;
}

std::shared_ptr<const FiniteSource> GuessedFile::watch(std::shared_ptr<const FiniteSource> source) {
  return std::make_shared<Watching>(*this, std::move(source));
}

void GuessedFile::check(const DecodedRows& rows) {
  if (is_certain_) return;
  if (rows.survey) survey_->columns.merge(*rows.survey);
  // The values after the fault in a bad row have not been surveyed.
  if (!rows.bad.empty() || survey_->needs_other_columns() || !are_alike(survey_->conclude(), surveyed_)) confirm();
}

void GuessedFile::confirm() {
  if (std::exchange(is_certain_, true)) return;
  const InferredInput guessed = std::exchange(input_, infer_file(backend_, file_, names_, cancellation_));
  if (!are_alike(guessed, input_)) throw WrongGuess();
}

}  // namespace weir
