#include "executor/format/inference.h"
#include "executor/format/row_writer.h"
#include "executor/format/text_decoder.h"
#include "executor/format/unpacking.h"
#include "tests/fuzz/every_type.h"
#include "tests/fuzz/targets.h"
#include "tests/support/packing.h"

namespace weir::fuzz {
namespace {

/// Decodes a block at a time, and prints what it gets.
void decode(const std::string& text, const Schema& fields, const TextRules& rules, size_t block_bytes) try {
  InputSchema schema{fields, leaves_of(fields), std::vector(leaf_count(fields), true), {}, rules, 3, true};
  schema.ends_with_op = rules.is_change_feed;
  if (rules.is_change_feed) schema.key_fields = {0};
  const RowWriter writer(fields, {});
  InlineRunner runner;
  TextDecoder decoder(schema, {}, "");
  std::string rest;
  for (size_t at = 0; at < text.size(); at += block_bytes) {
    rest += text.substr(at, block_bytes);
    // With no room to spare, so that a read past the padding is seen.
    std::vector<char> block(rest.size() + text_padding, '"');
    std::ranges::copy(rest, block.begin());
    std::string_view unread(block.data(), rest.size());
    std::string printed;
    for (const DecodedBatch& decoded : decoder.decode(unread, text.size() - at <= block_bytes, runner).batches) {
      for (const Row row : decoded.batch.rows()) writer.append_csv(printed, decoded.batch, row);
    }
    require(is_valid_utf8(printed), "rows are UTF-8");
    rest = unread;
  }
} catch (const UserError& error) {
  require(is_valid_utf8(error.describe()), "errors are UTF-8");
}

template <FormatKind Kind>
void run(const std::string& bytes) try {
  static const Schema declared = columns_of_every_type();
  const TextRules rules{.format = Kind};
  const std::string text = unpack_body(bytes, {}, size_t{1} << 16U);
  decode(text, declared, rules, text.size());
  decode(text, declared, rules, 1 + text.size() / 4);
  InlineRunner runner;
  const InferredInput found = infer_input(
      {""}, [&](const std::string&) { return file_of(bytes); }, {rules, {}}, runner);
  std::vector<ast::Option> options;
  options.reserve(found.options.size());
  for (const auto& [key, value] : found.options) options.push_back({{key, {}}, {value, {}}});
  decode(text, found.columns, bind_text_rules({std::move(options), {}}), text.size());
} catch (const UserError& error) {
  require(is_valid_utf8(error.describe()), "errors are UTF-8");
}

void run_changes(const std::string& text) {
  Schema table = columns_of_every_type();
  table.push_back({"_op", {TypeKind::string}});
  TextRules rules{.format = FormatKind::json};
  rules.is_change_feed = true;
  decode(text, table, rules, text.size());
}

std::vector<std::string> debezium_seeds() {
  const std::string with_schema =
      R"({"schema":{"fields":[{"field":"after","fields":[{"field":"day","name":"io.debezium.time.Date"},)"
      R"({"field":"d","name":"org.apache.kafka.connect.data.Decimal","parameters":{"scale":"2"}},)"
      R"({"field":"j","name":"io.debezium.data.Json"},{"field":"a","items":{"name":"io.debezium.time.MicroTime"}}]}]},)"
      R"("payload":{"op":"c","after":{"n":1,"day":3,"d":"+DE=","j":"[1]","a":[5]}}})";
  return {R"({"op":"u","before":{"n":1,"s":"a"},"after":{"n":2,"s":"__debezium_unavailable_value","a":"{1,NULL}"}})",
          R"({"op":"d","before":{"n":1}} {"op":"t"} null)", with_schema};
}

std::vector<std::string> csv_seeds() {
  const std::string plain =
      "n,s,d,ts,f,b,day,r\n1,\"a,\n\"\"b\",1.5,2025-01-01 00:00:00,1e3,true,2025-01-01,\"{\"\"x\"\":1}\"\n";
  return {plain, test::gzip(plain), "\xEF\xBB\xBFsep=;\r\nA title\r\n\r\nS; N; D\r\nZo\xEB; 1 000; 1.234,5\r\n;;\r\n",
          "1|x|2|1735689600|NaN|f|1 Jun 2025|\r2|y|3||||13/01/2025|\r",
          std::string("\xFF\xFEn\0\t\0s\0\n\0"
                      "1\0\t\0x\0\n\0",
                      18)};
}

std::vector<std::string> json_seeds() {
  const std::string row =
      R"({"n":-12,"s":"a\n\u00e9\ud83d\ude00","d":1.25,"ts":"2025-01-01T00:00:00Z","f":1e-3,"b":true,"r":{"x":1}})";
  return {test::repeated(row + '\n', 3),
          '[' + row + ",\n" + row + ']',
          row + row,
          test::gzip(row),
          std::string(row_of_every_type),
          "{\n \"S\": [1, {\"a\": null}],\n \"n\": \"7\",\n \"ts\": 1735689600000,\n \"day\": \"2025-01-01\"\n}\n{}"};
}

}  // namespace

Target csv_target() { return {run<FormatKind::csv>, csv_seeds}; }
Target debezium_target() { return {run_changes, debezium_seeds}; }
Target json_target() { return {run<FormatKind::json>, json_seeds}; }

}  // namespace weir::fuzz
