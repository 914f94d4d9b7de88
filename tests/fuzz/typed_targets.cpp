#include "executor/format/file_writer.h"
#include "executor/format/inference.h"
#include "executor/format/reading.h"
#include "executor/format/row_writer.h"
#include "executor/format/unpacking.h"
#include "tests/fuzz/every_type.h"
#include "tests/fuzz/targets.h"

namespace weir::fuzz {
namespace {

InputSchema schema_for(const Schema& fields) {
  InputSchema schema{fields, leaves_of(fields), std::vector(leaf_count(fields), true), {}, {}, 50, true};
  schema.limits.body_bytes = size_t{1} << 20U;
  return schema;
}

/// A few bytes can rightly stand for very many rows, so it prints only the first of them.
void print_first_rows(const std::string& bytes, const Schema& fields) try {
  const InputSchema schema = schema_for(fields);
  const RowWriter writer(fields, {});
  InlineRunner runner;
  const std::unique_ptr<PartitionReader> reader = read_file(file_of(bytes), schema, "");
  std::string printed;
  for (int turn = 0; turn < 3; ++turn) {
    const std::optional<DecodedRows> rows = reader->read(runner);
    if (!rows) break;
    for (const DecodedBatch& decoded : rows->batches) {
      for (const Row row : decoded.batch.rows()) {
        if (printed.size() < 100'000) writer.append_json(printed, decoded.batch, row);
      }
    }
  }
  require(is_valid_utf8(printed), "rows are UTF-8");
} catch (const UserError& error) {
  require(is_valid_utf8(error.describe()), "errors are UTF-8");
}

void read_typed_file(const std::string& bytes) try {
  if (!is_typed(typed_format_of(bytes))) return;
  print_first_rows(bytes, columns_of_every_type());
  InlineRunner runner;
  const auto open = [&bytes](const std::string&) { return file_of(bytes); };
  print_first_rows(bytes, infer_input({""}, open, {{}, schema_for({}).limits}, runner).columns);
} catch (const UserError& error) {
  require(is_valid_utf8(error.describe()), "errors are UTF-8");
}

template <class MakeWriter>
std::string written_by(MakeWriter make_writer) {
  const Schema columns = columns_of_every_type();
  const std::string rows = fmt::format("{0}\n{{\"n\":1}}\n{0}\n", row_of_every_type);
  const std::string padded = rows + std::string(text_padding, ' ');
  std::string file;
  InlineRunner runner;
  const std::unique_ptr<FileWriter> writer = make_writer(columns, [&file](std::string_view bytes) { file += bytes; });
  const DecodedRows decoded = decode_body({padded.data(), rows.size()}, schema_for(columns), {}, runner);
  require(decoded.bad.empty(), "the seed's rows are good");
  for (const DecodedBatch& each : decoded.batches) writer->add(each.batch);
  writer->finish();
  return file;
}

std::vector<std::string> parquet_seeds() {
  std::vector<std::string> seeds;
  std::ranges::transform(std::array{Codec::none, Codec::snappy, Codec::gzip, Codec::zstd, Codec::lz4},
                         std::back_inserter(seeds), [](Codec codec) {
                           return written_by([codec](const Schema& columns, ByteSink sink) {
                             return make_parquet_writer(columns, codec, std::move(sink));
                           });
                         });
  return seeds;
}

std::vector<std::string> avro_seeds() { return {written_by(make_avro_writer)}; }

}  // namespace

Target parquet_target() { return {read_typed_file, parquet_seeds}; }
Target avro_target() { return {read_typed_file, avro_seeds}; }

}  // namespace weir::fuzz
