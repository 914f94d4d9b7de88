#pragma once

#include <functional>
#include <memory>

#include "executor/column/batch.h"
#include "executor/format/typed/codecs.h"
#include "planner/catalog/text_rules.h"

namespace weir {

/// How a whole file is written.
struct WritingRules {
  /// Takes the format from the options, or else from the ending of `path`, or else uses `fallback`. Throws a UserError
  /// for a bad option.
  WritingRules(const Options& options, std::string_view path, FormatKind fallback, TimeZone printed_zone);

  /// Returns the ending for a file's name with no dot, such as `parquet`.
  std::string_view ending() const;

  FormatKind format;
  TimeZone zone;
  bool has_header = true;
  char delimiter = ',';
  /// Compresses the pages of Parquet, or a whole file of text.
  Codec codec = Codec::none;
};

/// The format that a file's ending stands for, or `detect`. An ending of gzip or zstd must have been taken off.
FormatKind format_by_ending(std::string_view path);

using ByteSink = std::function<void(std::string_view)>;

/// Writes one file, in bounded memory. For one thread.
class FileWriter {
 public:
  virtual ~FileWriter() = default;

  /// The batch's first leaves must be those of the columns.
  virtual void add(const Batch& batch) = 0;
  virtual void finish() = 0;
};

/// Throws a UserError if the format cannot hold such columns.
std::unique_ptr<FileWriter> make_file_writer(const Schema& columns, const WritingRules& rules, ByteSink sink);
std::unique_ptr<FileWriter> make_parquet_writer(const Schema& columns, Codec codec, ByteSink sink);
std::unique_ptr<FileWriter> make_avro_writer(const Schema& columns, ByteSink sink);

}  // namespace weir
