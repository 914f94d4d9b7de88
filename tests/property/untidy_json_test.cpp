// The fast path for JSON beside simdjson, on rows whose keys are missing, repeated, nested and in any order.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <random>

#include "executor/format/text_decoder.h"
#include "tests/property/seeds.h"
#include "tests/support/test_engine.h"

namespace weir::test {
namespace {

class UntidyJson : public testing::TestWithParam<uint64_t> {
 protected:
  bool is_odd() { return random() % oddness == 0; }
  const std::string& any_of(const Lines& texts) { return texts[random() % texts.size()]; }
  std::string space() { return is_odd() ? any_of({" ", "\t ", "\r"}) : ""; }

  std::string value_for(char key, int depth) {
    static const Lines odd{"null",
                           "true",
                           "-0",
                           "1e3",
                           "01",
                           "1.",
                           "12345678901234567890",
                           "NaN",
                           R"("7")",
                           R"("")",
                           R"("\q")",
                           R"("a\"\u00e9\ud83d\ude00\/")",
                           "[]",
                           R"([1,{"n":2}])",
                           "{}",
                           "nul",
                           "1700000000123"};
    if (is_odd()) return depth < 4 && random() % 4 == 0 ? object("nsx", depth + 1) : any_of(odd);
    if (key == 'r' || key == 'o') return object(depth == 0 ? "nsxr" : "nx", depth + 1);
    if (key == 's') return fmt::format(R"("{}é")", std::string(random() % 40, 's'));
    if (key == 't')
      return fmt::format(R"("2025-01-0{}T10:00:0{}{}")", 1 + random() % 2, random() % 10,
                         any_of({"", ".5Z", "-03:30"}));
    if (key == 'a') return fmt::format("[{}]", random() % 9);
    return fmt::format("{}{}{}", any_of({"", "-"}), random() % 1000, key == 'n' ? "" : any_of({"", ".25", ".1"}));
  }

  std::string object(std::string keys, int depth) {
    if (is_odd()) std::ranges::shuffle(keys, random);
    if (is_odd()) keys += keys[random() % keys.size()];
    Lines members;
    for (const char key : keys) {
      const std::string name =
          !is_odd() ? std::string(1, key)
                    : any_of({std::string(1, static_cast<char>(key - 32)), fmt::format("\\u00{:x}", int{key})});
      if (!is_odd())
        members.push_back(
            fmt::format(R"({}"{}"{}:{}{}{})", space(), name, space(), space(), value_for(key, depth), space()));
    }
    return fmt::format("{{{}}}", fmt::join(members, ","));
  }

  /// The good rows after their line numbers, and then the lines of the bad ones.
  static Lines decoded(const std::string& text, const InputSchema& schema) {
    const std::string padded = text + std::string(text_padding, '"');
    std::string_view view(padded.data(), text.size());
    InlineRunner runner;
    const DecodedRows rows = TextDecoder(schema, {FormatKind::json, 0, 2}, "").decode(view, true, runner);
    Lines lines;
    for (const DecodedBatch& batch : rows.batches) {
      for (const Row row : batch.batch.rows()) {
        std::string& line = lines.emplace_back(std::to_string(batch.origins[row].line));
        for (size_t leaf = 0; leaf < schema.leaves.size(); ++leaf) {
          const ColumnPtr& column = batch.batch.columns[leaf];
          if (column) line.append("|").append(to_text(column->value_at(row), schema.leaves[leaf].type, {}));
        }
      }
    }
    for (const BadRow& bad : rows.bad) lines.push_back(fmt::format("!{} {}", bad.line, bad.message));
    return lines;
  }

  std::mt19937_64 random{GetParam()};
  uint64_t oddness = std::array<uint64_t, 3>{12, 60, 1000}.at(GetParam() % 3);
};

TEST_P(UntidyJson, TheFastPathGivesTheRowsAndErrorsOfThePlainOne) {
  const Field n{"n", {TypeKind::bigint}};
  const Field s{"s", {TypeKind::string}};
  const Schema fields{n,
                      s,
                      {"d", SqlType::decimal(6, 2)},
                      {"f", {TypeKind::double_precision}},
                      {"t", SqlType::timestamp(3)},
                      {"a", SqlType::array(n.type)},
                      {"j", {TypeKind::json}},
                      {"r", SqlType::row({n, s, {"r", SqlType::row({n})}})}};
  InputSchema schema{fields, leaves_of(fields), {}, {}, {}, 100, true};
  while (schema.wanted.size() < schema.leaves.size()) schema.wanted.push_back(random() % 5 > 0);
  Lines rows;
  std::string text;
  for (int line = 0; line < 200; ++line) {
    std::string row = object("nsdfxtaojr", 0);
    if (is_odd()) row.replace(random() % row.size(), random() % 2, any_of({"", ",", "}", "{", "\"", ":"}));
    text.append(rows.emplace_back(is_valid_utf8(row) ? row : "")).append("\n");
  }
  ASSERT_LT(text.size(), size_t{64} << 10U);
  // A stretch of text that is not all UTF-8 goes the plain way.
  Lines plain = decoded(text + "\xFF\n", schema);
  plain.pop_back();
  const Lines fast = decoded(text, schema);
  for (size_t i = 0; i < std::min(fast.size(), plain.size()); ++i)
    ASSERT_EQ(fast[i], plain[i]) << rows.at(std::min(std::strtoul(fast[i].c_str(), nullptr, 10) - 1, rows.size() - 1));
  EXPECT_EQ(fast.size(), plain.size());
  EXPECT_GT(std::ranges::count_if(plain, [](const std::string& line) { return line[0] != '!'; }), 25);
}

INSTANTIATE_TEST_SUITE_P(Seeded, UntidyJson, seeds(30));

}  // namespace
}  // namespace weir::test
