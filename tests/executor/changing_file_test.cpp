// A large file is mapped into memory, so another program can change it under the decoder.

#include <gmock/gmock.h>

#include <fstream>

#include "executor/format/text_reader.h"
#include "tests/support/temp_folder.h"

namespace weir::test {
namespace {

namespace fs = std::filesystem;

/// Makes a change to the file just before the pieces of its first block are decoded.
class MeddlingRunner final : public TaskRunner {
 public:
  explicit MeddlingRunner(std::function<void()> change) : change_(std::move(change)) {}

  size_t threads() const override { return 1; }
  void run(size_t count, const std::function<void(size_t)>& task) override {
    std::exchange(change_, [] {})();
    InlineRunner().run(count, task);
  }

 private:
  std::function<void()> change_;
};

class ChangingFile : public testing::TestWithParam<const char*> {
 protected:
  static constexpr size_t row_count = 20'000;

  /// Returns the number of rows, or else the error.
  std::string read_while(const std::function<void()>& change) {
    std::string text;
    for (size_t row = 0; row < row_count; ++row) text.append(100, ' ').append(GetParam());
    folder.write("rows", text);
    const Schema fields{{"n", {TypeKind::bigint}}};
    const InputSchema schema{fields, fields, {true}, {}};
    TextReader reader(local_file_system()->open(path), schema, "rows");
    MeddlingRunner runner(change);
    size_t count = 0;
    try {
      while (const std::optional<DecodedRows> rows = reader.read(runner)) {
        for (const DecodedBatch& decoded : rows->batches) count += decoded.batch.size;
      }
    } catch (const UserError& error) {
      return error.what();
    }
    return std::to_string(count);
  }

  TempFolder folder;
  fs::path path = folder / "rows";
};

TEST_P(ChangingFile, OneThatIsTruncatedGivesAnError) {
  for (const size_t size : {0U, 1'000'001U})
    EXPECT_EQ(read_while([&] { fs::resize_file(path, size); }), "'rows' became shorter while it was read");
}

TEST_P(ChangingFile, OneThatIsOverwrittenGivesAnError) {
  const auto overwrite = [&] {
    std::ofstream(path, std::ios::in) << std::string(1'000'000, '"');
    fs::last_write_time(path, fs::last_write_time(path) + std::chrono::seconds{1});
  };
  EXPECT_EQ(read_while(overwrite), "'rows' was overwritten while it was read");
}

TEST_P(ChangingFile, OneThatGrowsGivesTheRowsThatItHad) {
  EXPECT_EQ(read_while([&] { std::ofstream(path, std::ios::app) << GetParam(); }), std::to_string(row_count));
}

INSTANTIATE_TEST_SUITE_P(Formats, ChangingFile, testing::Values("7\n", "{\"n\":7}\n"));

}  // namespace
}  // namespace weir::test
