#pragma once

#include "planner/catalog/catalog.h"
#include "planner/catalog/file_streams.h"
#include "planner/flink/relation.h"

namespace weir::flink {

/// What was inferred from the start of a stream's first file, and how many files there are.
struct FileSample {
  InferredInput input;
  size_t files = 0;
};

/// Declares a stream's table, with its watermark held back by `delay`, and gives its rows with the stream's leaves.
Relation read_stream(const CatalogEntry& stream, Duration delay, const std::optional<FileSample>& sample,
                     Script& script);

/// Returns the connector options of the stream's Flink table, without the options of its format.
OptionList connector_options(const CatalogEntry& stream, Script& script);

}  // namespace weir::flink
