#include "executor/format/reading.h"

#include "executor/format/text_reader.h"
#include "executor/format/typed/typed_reader.h"

namespace weir {

std::unique_ptr<PartitionReader> read_file(std::unique_ptr<InputFile> file, const InputSchema& schema,
                                           const std::string& name, size_t readers) {
  UnpackedFile unpacked = unpack(std::move(file), schema.rules, name);
  if (is_typed(unpacked.format)) return std::make_unique<TypedReader>(std::move(unpacked), schema, name, readers);
  return std::make_unique<TextReader>(std::move(unpacked.file), schema, name, readers);
}

DecodedRows decode_body(std::string_view body, const InputSchema& schema, const TextOptions& options,
                        TaskRunner& runner) {
  const FormatKind format = typed_format_of(body);
  if (!is_typed(format)) return TextDecoder(schema, options, "").decode(body, true, runner);
  TypedReader reader({file_of(body), false, format}, schema, "");
  DecodedRows all;
  size_t bytes = 0;
  while (std::optional<DecodedRows> rows =
             all.bad.empty() || schema.skip_bad_rows ? reader.read(runner) : std::nullopt) {
    for (DecodedBatch& decoded : rows->batches)
      bytes += count_bytes({&all.batches.emplace_back(std::move(decoded)).batch, 1});
    for (const BadRow& bad : rows->bad) bytes += sizeof(BadRow) + bad.message.size() + bad.raw.size();
    std::ranges::move(rows->bad, std::back_inserter(all.bad));
    check_request_memory(bytes, schema.limits);
  }
  return all;
}

}  // namespace weir
