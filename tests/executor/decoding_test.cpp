#include <fmt/core.h>
#include <gmock/gmock.h>

#include <random>

#include "executor/column/byte_scan.h"
#include "executor/format/quick_fields.h"
#include "executor/format/row_writer.h"
#include "executor/format/text_decoder.h"
#include "executor/platform/worker_pool.h"
#include "tests/support/test_engine.h"
#include "tests/support/vector_paths.h"

namespace weir::test {
namespace {

using testing::ElementsAre;
using Format = FormatKind;
using DecodingByVectors = OnEachVectorPath;

/// Decodes `text` in blocks. Gives a CSV line for each good row, and `!` and its line number for each bad one.
Lines decode(const std::string& text, Format format = Format::detect, size_t block_bytes = SIZE_MAX) {
  const Schema fields{{"n", {TypeKind::bigint}},
                      {"s", {TypeKind::string}},
                      {"d", SqlType::decimal(6, 2)},
                      {"ts", SqlType::timestamp(3)}};
  const InputSchema schema{fields, fields, std::vector(fields.size(), true), {}, {}, max_batch_rows, true};
  const RowWriter writer(fields, {});
  static WorkerPool pool(3);
  TextDecoder decoder(schema, {format}, "");
  Lines lines;
  std::string rest;
  for (size_t at = 0; at < text.size(); at += std::min(block_bytes, text.size())) {
    const std::string block = rest + text.substr(at, block_bytes) + std::string(text_padding, '"');
    std::string_view unread(block.data(), block.size() - text_padding);
    const DecodedRows rows = decoder.decode(unread, text.size() - at <= block_bytes, pool);
    for (const DecodedBatch& decoded : rows.batches) {
      for (const Row row : decoded.batch.rows()) writer.append_csv(lines.emplace_back(), decoded.batch, row);
    }
    for (const BadRow& bad : rows.bad) lines.push_back(fmt::format("!{}", bad.line));
    rest = unread;
  }
  return lines;
}

TEST_P(DecodingByVectors, EveryFormOfJsonGivesTheSameRowsInBlocksOfAnySize) {
  for (const char* text :
       {"{\"n\":1,\"s\":\"}{\"}\n{\"n\":2}\n", "\xEF\xBB\xBF{\"n\":1,\"s\":\"}{\"}\r\n\r\n{\"N\":\"2\"}",
        R"({"n":1,"s":"}{"}{"n":2})", R"([{"n":1,"s":"}{"}, {"n":2.0,"other":[{}]}])",
        "{\n \"n\": 1,\n \"s\": \"}\\u007b\"\n}\n{\n \"\\u006e\": 2\n}\n"}) {
    for (const size_t block : std::array<size_t, 4>{1, 5, 16, SIZE_MAX}) {
      EXPECT_THAT(decode(text, Format::detect, block), ElementsAre("1,}{,,", "2,,,"))
          << text << " in blocks of " << block;
    }
  }
}

TEST_P(DecodingByVectors, EveryFormOfCsvGivesTheSameRowsInBlocksOfAnySize) {
  for (const char* text : {"1,\"a\n\"\"b\",,\n2,\"\",,\n", "s;N\r\n\"a\n\"\"b\";1\r\n\r\n;\r\n\"\";2",
                           "n\tx\ts\n1\t\t\"a\n\"\"b\"\n2\t\t\"\"\n"}) {
    for (const size_t block : std::array<size_t, 4>{1, 5, 16, SIZE_MAX}) {
      EXPECT_THAT(decode(text, Format::detect, block), ElementsAre("1,\"a\n\"\"b\",,", "2,\"\",,"))
          << text << " in blocks of " << block;
    }
  }
}

TEST(Decoding, SpacesAfterDelimitersAreDroppedOnlyWhereTheHeaderHasThem) {
  EXPECT_THAT(decode("n, s, d\n1, a, \n2, \" b\", 3\n"), ElementsAre("1,a,,", "2, b,3.00,"));
  EXPECT_THAT(decode("n,s\n1, a\n"), ElementsAre("1, a,,"));
}

TEST_P(DecodingByVectors, ABrokenLineTakesNoOtherWithIt) {
  EXPECT_THAT(
      decode("{\"n\":1}\n{\"n\":2\n{\"n\":3}\n{\"n\":4,\"s\":\"\xff\"}\n{\"n\":5,\"x\":tru}\n{\"n\":6}\n{\"n\":"),
      ElementsAre("1,,,", "3,,,", "6,,,", "!2", "!4", "!5", "!7"));
}

TEST_P(DecodingByVectors, ACutInsideAQuotedFieldIsMended) {
  // Each field is full of lines that look like rows, and the text is long enough to be cut into many pieces.
  std::string field;
  for (int line = 0; line < 3000; ++line) field += "7,x,,\n";
  std::string text = "n,s,d,ts\n";
  Lines expected;
  for (int row = 0; row < 100; ++row) text += expected.emplace_back(fmt::format("{},\"{}\",,", row, field)) + '\n';
  EXPECT_TRUE(decode(text) == expected);
}

TEST(Decoding, TheFastPathAgreesWithThePlainOne) {
  const std::string usual =
      R"({"n":12,"x":-3.5e2,"s":"abcdefghijklmnopq","y":"skipped","d":1.25,"ts":"2025-01-01 00:00:00.123"})";
  const Lines scraps{"\"", "\\",   "\\n",  "\\u00e9", "\\x", "é", "\xc3", "\t", "-", "0", ".",
                     "e",  "null", "true", "{",       "}",   "[", ",",    ":",  " ", ""};
  std::mt19937 random(1);
  size_t accepted = 0;
  for (int round = 0; round < 5000; ++round) {
    std::string row = usual;
    row.replace(1 + random() % (usual.size() - 1), random() % 4, scraps[random() % scraps.size()]);
    // Text that is not all UTF-8 goes the plain way.
    const Lines fast = decode(fmt::format("{}\n{}\n", usual, row), Format::json);
    const Lines plain = decode(fmt::format("{}\n{}\n\xff\n", usual, row), Format::json);
    ASSERT_EQ(fast.at(1), plain.at(1)) << row;
    accepted += fast[1] != "!2" ? 1U : 0U;
  }
  EXPECT_GT(accepted, 500U);
  EXPECT_LT(accepted, 4500U);
}

/// A usual value with a few slips, or one of any length.
std::string random_value(std::mt19937& random, const std::string& usual) {
  constexpr std::string_view letters = "0011223599-.:TZe +\",\r";
  std::string value = usual;
  if (random() % 4 == 0) {
    value.resize(random() % 21);
    for (char& digit : value) digit = static_cast<char>('0' + random() % 10);
  }
  for (auto slips = random() % 4 / 2 + random() % 8 / 7; slips > 0; --slips)
    value.replace(random() % (value.size() + 1), random() % 2, random() % 3, letters[random() % letters.size()]);
  return value;
}

TEST(Decoding, QuickFieldsAgreeWithThePlainParsers) {
  const Lines times{"2024-02-29 23:59:59.99", "2025-01-01T00:00:00Z", "2025-01-01T00:00:00.5+13:45", "1700000000",
                    "1700000000123",          "1700000000123456"};
  std::mt19937 random(2);
  size_t accepted = 0;
  for (int round = 0; round < 20'000; ++round) {
    std::array<std::string, 4> values{"-12345678", "text", "1234.5", times.at(random() % times.size())};
    std::string& changed = values.at(random() % values.size());
    changed = random_value(random, changed);
    const auto& [n, s, d, ts] = values;
    const bool is_json = round % 2 == 0;
    const std::string text =
        is_json ? fmt::format(
                      R"({{"n":1,"s":"","d":1,"ts":"2024-02-29 00:00:00"}}{}{{"n":{},"s":"{}","d":{},"ts":"{}"}}{})",
                      '\n', n, s, d, ts, '\n')
                : fmt::format("n,s,d,ts\n1,,1,2024-02-29 00:00:00\n{},{},{},{}\n", n, s, d, ts);
    // Text that is not all UTF-8 goes the plain way.
    const Lines quick = decode(text + "!\n");
    ASSERT_EQ(quick, decode(text + "\xff\n")) << text;
    accepted += quick.at(1).starts_with('!') ? 0U : 1U;
  }
  EXPECT_GT(accepted, 5000U);
  EXPECT_LT(accepted, 18'000U);
}

TEST(Decoding, LinesTakenTogetherAgreeWithThoseTakenAlone) {
  std::mt19937 random(4);
  const Lines odd_lines{"",
                        "{}",
                        R"({"n":1,"s":"a","d":2} x)",
                        R"({"n":1,"s":"a","d":null})",
                        R"({"n":1,"s":"a)",
                        R"({"n":null,"s":"\n","d":2})",
                        R"({"n":1,"s":"a","d":2,"ts":"2025-01-01"})"};
  for (size_t round = 1; round < 200; ++round) {
    std::string text;
    for (int line = 0; line < 300; ++line) {
      const std::string d = random() % round == 0 ? random_value(random, "1.5") : "2.25";
      text += line > 0 && random() % round == 0
                  ? odd_lines[random() % odd_lines.size()]
                  : fmt::format(R"({{"n":{},"s":"{}","d":{}}})", random() % 999, line, line > 0 ? d : "0");
      text += round % 2 == 0 ? "\n" : "\r\n";
    }
    ASSERT_EQ(decode(text + "!\n"), decode(text + "\xff\n")) << text;
  }
}

TEST(Decoding, LinesOfCsvTakenTogetherAgreeWithThoseTakenAlone) {
  std::mt19937 random(5);
  const Lines odd_lines{
      "",       ",,,",    "n,s,d,ts", "1,a", "1,\"a\nb\",2,", "1,a,2,\r3,b,4,", "\"1\",\"\",\"2\",", "1,\"a\"\"\",,",
      "x,a,2,", "1, a,2,"};
  for (size_t round = 1; round < 100; ++round) {
    std::string text = "n,s,d,ts\n1,a,2.5,\n";
    for (int line = 0; line < 300; ++line) {
      text += random() % round == 0 ? odd_lines[random() % odd_lines.size()]
                                    : fmt::format("{},s{},2.25,", random() % 999, line);
      text += round % 2 == 0 ? "\n" : "\r\n";
    }
    ASSERT_EQ(decode(text + "!\n"), decode(text + "\xff\n")) << text;
  }
}

TEST(Decoding, WholeNumbersBeforeAnyFractionAreThoseOfThePlainParser) {
  EXPECT_THAT(decode("n,d\n1,7\n2,-9999\n3,10000\n4,-0\n5,007\n"),
              ElementsAre("1,,7.00,", "2,,-9999.00,", "4,,0.00,", "5,,7.00,", "!4"));
}

TEST(Decoding, QuickDoublesAreRoundedAsThePlainParserRoundsThem) {
  std::mt19937_64 random(6);
  const Schema fields{{"f", {TypeKind::double_precision}}};
  const InputSchema schema{fields, fields, {true}, {}};
  RowBuilder rows(schema);
  for (int round = 0; round < 20'000; ++round) {
    std::string text = std::to_string(1 + random() % small_powers_of_ten.at(1 + random() % 14));
    if (const size_t whole = 1 + random() % text.size(); whole < text.size()) text.insert(whole, ".");
    if (round % 2 == 0) text.insert(0, "-");
    const std::string padded = text + std::string(text_padding, ',');
    ASSERT_EQ(QuickDouble(rows.leaf(0))(padded.data(), 0), padded.data() + text.size()) << text;
    ASSERT_EQ(rows.leaf(0).column.values<double>()[0], parse_double(text)) << text;
    const auto digits = static_cast<unsigned>(1 + random() % 8);
    const std::string eight = fmt::format("{:08}", random() % small_powers_of_ten.at(digits));
    ASSERT_EQ(value_of_digits(eight.data(), 8), std::stoull(eight));
    ASSERT_EQ(value_of_eight_by_words(load<uint64_t>(eight.data()) ^ each_byte('0')), std::stoull(eight));
  }
}

TEST(Decoding, EachWayOfFindingAStopAgreesWithALoop) {
  std::mt19937 random(3);
  for (int round = 0; round < 5000; ++round) {
    std::string text(40 + text_padding, 'x');
    for (char& byte : text) byte = random() % 6 == 0 ? static_cast<char>(random()) : byte;
    const char* const first = text.data();
    const char* const end = first + random() % 40;
    const char* const stop =
        std::find_if(first, end, [](char c) { return c == '"' || c == ',' || static_cast<uint8_t>(c) < 0x20; });
    ASSERT_EQ(std::min(find_stop(first, end, '"', ','), end), stop);
    ASSERT_EQ(std::min(find_stop_by_words(first, end, '"', ','), end), stop);
  }
}

TEST_P(DecodingByVectors, PartsOfAnInputGiveItsRowsAndLines) {
  const Schema fields{{"n", {TypeKind::bigint}}, {"s", {TypeKind::string}}};
  const InputSchema schema{
      .fields = fields, .leaves = fields, .wanted = {true, true}, .zone = {}, .skip_bad_rows = true};
  InlineRunner runner;
  const auto add_rows = [&](const std::string& text, TextOptions options, Lines& lines) {
    const std::string padded = text + std::string(text_padding, ' ');
    std::string_view view(padded.data(), text.size());
    const DecodedRows rows = TextDecoder(schema, options, "").decode(view, true, runner);
    for (const BadRow& bad : rows.bad) lines.push_back(fmt::format("{} is bad", bad.line));
    for (const DecodedBatch& decoded : rows.batches) {
      for (const Row row : decoded.batch.rows())
        RowWriter(fields, {})
            .append_csv(lines.emplace_back(fmt::format("{}: ", decoded.lines_before + decoded.origins[row].line)),
                        decoded.batch, row);
    }
  };
  for (const std::string text :
       {"\xEF\xBB\xBFReport\n\ns;n\r\n\"a\nb\";1\r\nx;y\r\n\r\nc;3", "1|a,b\n2|n\nx|y\n3|\"s\"\n",
        "{\"n\":1}\n\n{\"n\":\n{\"n\":3}", "\n[{\"n\":1},\n\n {\"n\":\"x\",\n\"s\":\"}\"} ,{\"n\":3}\n]\n[{}]"}) {
    Lines whole;
    add_rows(text, {}, whole);
    ASSERT_GE(whole.size(), 3U);
    for (size_t block = 1; block < text.size(); ++block) {
      TextDecoder decoder(schema, {}, "");
      const std::string padded = text + std::string(text_padding, ' ');
      Lines parts;
      for (size_t done = 0, end = 0; end < text.size();) {
        end = std::min(text.size(), end + block);
        std::string_view view(&padded[done], end - done);
        const TextDecoder::Part part = decoder.take_part(view, end == text.size(), runner);
        add_rows(part.text, part.options, parts);
        done = end - view.size();
      }
      ASSERT_EQ(sorted(parts), sorted(whole)) << text << " in blocks of " << block;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Vectors, DecodingByVectors, vector_paths());

}  // namespace
}  // namespace weir::test
