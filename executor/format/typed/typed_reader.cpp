#include "executor/format/typed/typed_reader.h"

#include <fmt/format.h>

namespace weir {
namespace {

template <class Work>
auto naming_file(const std::string& name, Work work) try {
  return work();
} catch (const BrokenBytes& broken) {
  throw UserError(broken.code,
                  fmt::format("{} {}", name.empty() ? "the body" : fmt::format("'{}'", name), broken.what()));
}

std::unique_ptr<TypedFile> open_typed(UnpackedFile file, const InputSchema& schema) {
  if (file.format == FormatKind::avro) return open_avro(std::move(file.file), schema);
  // Parquet is read from its end.
  return open_parquet(file.file->size() ? std::move(file.file) : spool(*file.file), schema);
}

}  // namespace

TypedReader::TypedReader(UnpackedFile file, const InputSchema& schema, std::string name, size_t readers)
    : name_(std::move(name)), readers_(readers) {
  naming_file(name_, [&] {
    file_ = open_typed(std::move(file), schema);
    const ColumnFitter& fitter = fitter_.emplace(file_->columns(), schema);
    file_->select(fitter.wanted(), fitter.ranges());
  });
}

std::optional<DecodedRows> TypedReader::read(TaskRunner& runner) {
  constexpr size_t bytes_a_thread = size_t{6} << 20U;
  constexpr size_t least_bytes = size_t{64} << 10U;
  const size_t bytes = std::max(bytes_a_thread * std::min<size_t>(runner.threads(), 16) / readers_, least_bytes);
  std::vector<Batch> batches = naming_file(name_, [&] { return file_->read(bytes, runner); });
  if (batches.empty()) return std::nullopt;

  std::erase_if(batches, [this](const Batch& batch) { return batch.stamp.ordinal + batch.size <= position_; });
  if (!batches.empty() && batches[0].stamp.ordinal < position_) {
    batches[0] = repeated_rows(batches[0], batches[0].rows().subspan(position_ - batches[0].stamp.ordinal));
    batches[0].stamp.ordinal = position_;
  }
  if (!batches.empty()) position_ = batches.back().stamp.ordinal + batches.back().size;

  std::vector<DecodedRows> pieces(batches.size());
  runner.run(pieces.size(), [&](size_t i) { pieces[i] = fitter_.value().fit(batches[i]); });
  DecodedRows all;
  for (DecodedRows& piece : pieces) {
    std::ranges::move(piece.batches, std::back_inserter(all.batches));
    for (BadRow& bad : piece.bad) all.bad.emplace_back(std::move(bad)).unit = "row";
  }
  return all;
}

Schema columns_of(UnpackedFile file, const Limits& limits, const std::string& name) {
  InputSchema schema;
  schema.limits = limits;
  return naming_file(name, [&] { return Schema(open_typed(std::move(file), schema)->columns()); });
}

}  // namespace weir
