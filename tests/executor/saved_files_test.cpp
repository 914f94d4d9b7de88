// One table, saved as other programs save it, and read as a declared stream, as a named file and as a request.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "executor/format/typed/codecs.h"
#include "tests/support/packing.h"
#include "tests/support/test_engine.h"

namespace weir::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr std::string_view clean = "name,price\nZoë,1234.50\n\"a,\nb\",0.25\n";

std::string utf16(std::u16string_view text, bool is_big_endian) {
  std::string bytes;
  for (const char16_t unit : text)
    bytes +=
        {static_cast<char>(is_big_endian ? unit >> 8U : unit), static_cast<char>(is_big_endian ? unit : unit >> 8U)};
  return bytes;
}

std::map<std::string, std::string> savings() {
  const std::string text(clean);
  const std::string json = "{\"name\":\"Zoë\",\"price\":1234.50}\n{\"name\":\"a,\\nb\",\"price\":0.25}\n";
  return {
      {"clean", text},
      {"marked", "\xEF\xBB\xBF" + text},
      {"utf16le", utf16(u"\uFEFFname\tprice\r\nZoë\t1234.50\r\n\"a,\nb\"\t0.25\r\n", false)},
      {"utf16be", utf16(u"\uFEFFname,price\nZoë,1234.50\n\"a,\nb\",0.25\n", true)},
      {"all_quoted", "\"Price list\",\"\"\n\"name\",\"price\"\n\"Zoë\",\"1234.50\"\n\"\",\"\"\n\"a,\nb\",\"0.25\"\n"},
      {"joined", "\uFEFFname,price\nZoë,1234.50\n\uFEFFname,price\n\"a,\nb\",0.25\n"},
      {"joined_quoted", "name,price\nZoë,1234.50\n\uFEFF\"name\",\"price\"\n\"a,\nb\",0.25\n"},
      {"joined_bare", "\"name\",\"price\"\nZoë,1234.50\nname,price\n\"a,\nb\",0.25\n"},
      {"euros", "name,price\nZoë,\"1.234,50 €\"\n\"a,\nb\",\"0,25 €\"\n"},
      {"amounts", "name,price\nZoë,\"$1,234.50\"\n\"a,\nb\",$0.25\n"},
      {"zstd", packed_block(Codec::zstd, text)},
      {"old_mac", "name,price\rZoë,1234.50\r\"a,\nb\",0.25\r"},
      {"titled", "Price list\n\nname|price\n\nZoë|1234.50\n|\n\"a,\nb\"|0.25"},
      {"reordered", " PRICE , Name \n1234.50,Zoë\n0.25,\"a,\nb\"\n"},
      {"german", "sep=;\nname;price\nZoë;1.234,50\n\"a,\nb\";0,25\n"},
      {"thousands", "name,price\nZoë,\"1,234.50\"\n\"a,\nb\",0.25\n"},
      {"gzip", gzip(text)},
      {"two_gzips", gzip(text.substr(0, 14)) + gzip(text.substr(14))},
      {"json_gzip", gzip(json)},
      {"json_utf16",
       utf16(u"\uFEFF[{\"name\":\"Zoë\",\"price\":1234.50},{\"name\":\"a,\\nb\",\"price\":0.25}]", false)}};
}

TEST(SavedFiles, GiveTheRowsOfACleanOne) {
  for (const auto& [name, bytes] : savings()) {
    TestEngine weir;
    weir.folder().write("saved", bytes);
    weir.query(
        "CREATE STREAM sent (name STRING, price DECIMAL(8,2));"
        "CREATE STREAM declared (name STRING, price DECIMAL(8,2)) WITH ('connector' = 'filesystem', 'path' = 'saved')");
    SCOPED_TRACE(name);
    weir.send("sent", bytes);
    for (const std::string source : {"sent", "declared", "'saved'"}) {
      EXPECT_THAT(weir.query("SELECT name, CAST(price AS DECIMAL(8,2)) FROM " + source),
                  ElementsAre("Zoë,1234.50", "\"a,\nb\",0.25"))
          << source;
    }
  }
}

TEST(SavedFiles, ATableIsNeverTakenForTheTitleOfAWiderOne) {
  TestEngine weir;
  weir.folder().write("ragged.csv", "name,city\n" + repeated("a,b\n", 20) + repeated("c,d,e\n", 30));
  EXPECT_THAT(weir.error_of("SELECT COUNT(*) FROM 'ragged.csv'"), HasSubstr("line 22"));
}

TEST(SavedFiles, AColumnHasOneCurrencyAndOneDecimalMarkWhereverTheyStand) {
  for (const size_t gap : {0U, 300'000U}) {
    for (const std::string type : {"DOUBLE", "DECIMAL(9,3)", "DECIMAL(30,3)"}) {
      TestEngine weir;
      weir.folder().write("in.csv", "");
      weir.query("CREATE STREAM s (id INT, v " + type + ") WITH ('connector' = 'filesystem', 'path' = 'in.csv')");
      const auto write = [&](std::string_view first, std::string_view second) {
        weir.folder().write("in.csv", fmt::format("id;v\n{}2;{}\n{}3;{}\n", repeated("1;0\n", 20'000), first,
                                                  repeated("1;0\n", gap), second));
      };
      const std::string sum = "SELECT CAST(SUM(v) AS DECIMAL(9,3)) FROM s";
      write("$1.00", "€1.00");
      EXPECT_THAT(weir.error_of(sum), HasSubstr("is not in $"));
      write("1.234", "2,5");
      EXPECT_THAT(weir.error_of(sum), HasSubstr("'csv.decimal-separator'"));
      write("2,5", "1.234");
      EXPECT_THAT(weir.query(sum), ElementsAre("1236.500"));
      write("2.5", "1,234");
      EXPECT_THAT(weir.query(sum), ElementsAre("1236.500"));
    }
  }
}

/// Has two rows of interest, with so many rows of zeros before them and between them.
class PlacedNumbers : public testing::TestWithParam<std::pair<size_t, size_t>> {
 protected:
  void declare(std::string_view first, std::string_view second, std::string_view options = "") {
    const auto [before, between] = GetParam();
    weir.folder().write("in.csv", fmt::format("a;b\n{}{}\n{}{}\n", repeated("0;0\n", before), first,
                                              repeated("0;0\n", between), second));
    weir.query(fmt::format(
        "CREATE STREAM s (a DECIMAL(18,3), b DECIMAL(18,3)) WITH ('connector' = 'filesystem', 'path' = 'in.csv'{})",
        options));
  }

  TestEngine weir;
};

INSTANTIATE_TEST_SUITE_P(SavedFiles, PlacedNumbers,
                         testing::Values(std::pair{0U, 0U}, std::pair{0U, 300'000U}, std::pair{20'000U, 0U},
                                         std::pair{20'000U, 300'000U}));

TEST_P(PlacedNumbers, AColumnWithBothMarksIsRefused) {
  declare("1.5;0", "2,5;0");
  EXPECT_THAT(weir.error_of("SELECT SUM(a) FROM s"), AllOf(HasSubstr("2,5"), HasSubstr("'csv.decimal-separator'")));
}

TEST_P(PlacedNumbers, EachColumnMayHaveItsOwnMark) {
  declare("1.5;0", "0;2,5");
  EXPECT_THAT(weir.query("SELECT SUM(a), SUM(b) FROM s"), ElementsAre("1.500,2.500"));
}

TEST_P(PlacedNumbers, AColumnBorrowsTheMarkOfOneThatIsNotRead) {
  declare("0;2,5", "1.234;0");
  EXPECT_THAT(weir.query("SELECT SUM(a) FROM s"), ElementsAre("1234.000"));
}

TEST_P(PlacedNumbers, AGuessThatAnotherColumnProvesWrongIsNeverKept) {
  declare("1.234;0", "0;2,5");
  if (GetParam().first + GetParam().second == 0) {
    EXPECT_THAT(weir.query("SELECT SUM(a) FROM s"), ElementsAre("1234.000"));
  } else {
    EXPECT_THAT(weir.error_of("SELECT SUM(a) FROM s"), HasSubstr("'csv.decimal-separator'"));
  }
}

TEST_P(PlacedNumbers, AnAddressSetsNoMark) {
  declare("192.168.100.200;0", "1.234;0");
  EXPECT_THAT(weir.error_of("SELECT SUM(a) FROM s"), HasSubstr("192.168.100.200"));
}

TEST_P(PlacedNumbers, ASpellingOfNullSetsNoMark) {
  declare("-9.99;0", "2,5;0", ", 'null-values' = '-9.99'");
  EXPECT_THAT(weir.query("SELECT SUM(a) FROM s"), ElementsAre("2.500"));
}

TEST(SavedFiles, ADocumentOverTheLimitOfARowGetsThePathOfItsRows) {
  TestEngine weir;
  weir.folder().write("page.json", R"({"tags":["[{",[{}]],"meta":{"n":1},"result":{"data": [ )" +
                                       repeated(R"({"n":1},)", 600'000) + "{}]}}");
  EXPECT_THAT(weir.error_of("SELECT COUNT(*) FROM 'page.json'"), HasSubstr("'json.rows' = '$.result.data'"));
}

class Requests : public testing::Test {
 protected:
  Requests() { weir.query("CREATE STREAM s (name STRING, n INT)"); }

  std::string refusal_of(const std::string& body) {
    try {
      weir.send("s", body);
    } catch (const UserError& error) {
      return error.describe();
    }
    return "accepted";
  }

  TestEngine weir;
};

TEST_F(Requests, ThatNameNoColumnAreNotRowsOfNulls) {
  EXPECT_THAT(refusal_of("{\"title\":\"a\",\"count\":1}\n{\"title\":\"b\"}"),
              AllOf(HasSubstr("title"), HasSubstr("name")));
  EXPECT_THAT(refusal_of("title,count\na,1\n"), AllOf(HasSubstr("title"), HasSubstr("name")));
  EXPECT_THAT(weir.query("SELECT COUNT(*) FROM s"), ElementsAre("0"));
  EXPECT_EQ(weir.send("s", "{\"title\":\"a\"}\n{\"n\":1}").accepted, 2U);
}

TEST(SavedFiles, AGuessThatLeavesOutARowOrScalesANumberGetsANotice) {
  test::TestEngine weir;
  weir.query("CREATE STREAM s (k STRING, x DOUBLE)");
  EXPECT_THAT(weir.send("s", "a,oops\nb,oops\nk,x\nc,3\n").notices,
              testing::ElementsAre(HasSubstr("2 rows above the header")));
  EXPECT_THAT(weir.send("s", "k;x\na;1.234\nb;1,5\n").notices, testing::ElementsAre(HasSubstr("read as 1234")));
  EXPECT_THAT(weir.send("s", "k;x\nb;1,5\n" + repeated("c;0\n", 20'000) + "a;1.234\n").notices,
              testing::ElementsAre(HasSubstr("read as 1234")));
  EXPECT_THAT(weir.send("s", "Prices\nk;x\nb;1,5\n").notices, testing::IsEmpty());
}

TEST_F(Requests, WithAnUnclearNumberNameTheOptionThatSettlesIt) {
  weir.query("ALTER STREAM s ADD price DECIMAL(6,2)");
  EXPECT_THAT(refusal_of("n,price\n1,\"1,000\"\n"), AllOf(HasSubstr("line 2"), HasSubstr("'csv.decimal-separator'")));
  weir.query("ALTER STREAM s SET ('csv.decimal-separator' = '.')");
  weir.send("s", "n,price\n1,\"1,000\"\n");
  EXPECT_THAT(weir.query("SELECT price FROM s"), ElementsAre("1000.00"));
}

TEST_F(Requests, ThatAreCutShortOrAreNoTextSaySo) {
  const std::string packed = gzip(repeated("a,1\n", 1000));
  EXPECT_THAT(refusal_of(packed.substr(0, packed.size() - 9)), HasSubstr("gzip"));
  EXPECT_THAT(refusal_of(std::string("PK\x03\x04\x14\x00\x06\x00", 8)), HasSubstr("zip archive"));
  EXPECT_THAT(weir.query("SELECT COUNT(*) FROM s"), ElementsAre("0"));
}

TEST_F(Requests, InAnotherEncodingAreRefusedUntilItIsNamed) {
  EXPECT_THAT(refusal_of("\xC4\xE0,1"), AllOf(HasSubstr("line 1"), HasSubstr("'encoding'")));
  EXPECT_THAT(refusal_of(utf16(u"name,n\na,1\n", true)), HasSubstr("'encoding'"));
  weir.query("ALTER STREAM s SET ('encoding' = 'windows-1251')");
  weir.send("s", "\xC4\xE0,2");
  EXPECT_THAT(weir.query("SELECT * FROM s"), ElementsAre("Да,2"));
}

}  // namespace
}  // namespace weir::test
