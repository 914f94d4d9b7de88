#pragma once

#include "executor/format/typed/column_fitter.h"
#include "executor/format/typed/typed_file.h"
#include "executor/format/unpacking.h"

namespace weir {

/// Reads a Parquet or Avro file into declared columns, on all cores. Failures are UserErrors that name the file.
class TypedReader final : public PartitionReader {
 public:
  /// `schema` must outlive it. It is one of `readers` that share the memory for reading.
  TypedReader(UnpackedFile file, const InputSchema& schema, std::string name, size_t readers = 1);

  std::optional<DecodedRows> read(TaskRunner& runner) override;

  /// How many of the file's rows lie behind it.
  uint64_t position() const { return position_; }
  /// It then gives only the rows from there on.
  void skip_to(uint64_t position) { position_ = position; }

 private:
  std::string name_;
  size_t readers_;
  std::unique_ptr<TypedFile> file_;
  std::optional<ColumnFitter> fitter_;
  uint64_t position_ = 0;
};

/// The columns that such a file says it has.
Schema columns_of(UnpackedFile file, const Limits& limits, const std::string& name);

}  // namespace weir
