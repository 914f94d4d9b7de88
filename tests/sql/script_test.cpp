// Runs each .sql file of this folder under several set-ups. After some statements, a file says what they give:
//
//   --> a,1       a row, as CSV; in this order if the statements have an ORDER BY
//   --? text      a notice contains this
//   --! text      the error contains this
//   --.           nothing: no row and no notice
//
// `--< name: text` adds a line to an input file, and `--+ 5 s` lets time pass.

#include <gmock/gmock.h>

#include <sstream>

#include "parser/value/interval_text.h"
#include "tests/support/test_engine.h"

namespace weir::test {
namespace {

namespace fs = std::filesystem;

struct Block {
  size_t line = 0;
  std::string sql;
  Lines rows;
  Lines notices;
  Lines errors;
  Duration wait{};
  bool is_closed = false;
};

struct ScriptFile {
  std::map<std::string, std::string> inputs;
  std::vector<Block> blocks{1};
};

ScriptFile read_script(const fs::path& path) {
  ScriptFile script;
  std::istringstream text(read_file(path));
  size_t number = 0;
  for (std::string line; std::getline(text, line);) {
    ++number;
    const char sign = line.starts_with("--") && line.size() > 2 ? line[2] : '\0';
    const std::string rest = line.substr(std::min<size_t>(4, line.size()));
    if (sign == '<') {
      const size_t colon = rest.find(':');
      script.inputs[rest.substr(0, colon)] += rest.substr(std::min(colon + 2, rest.size())) + '\n';
    } else if (std::string_view(">?!.+").find(sign) != std::string_view::npos) {
      Block& block = script.blocks.back();
      block.is_closed = true;
      if (sign == '+') block.wait += parse_duration(rest).value();
      if (sign != '+' && sign != '.')
        (sign == '>' ? block.rows : sign == '?' ? block.notices : block.errors).push_back(rest);
    } else if (sign != ' ' && !line.empty()) {
      Block& block = script.blocks.back().is_closed ? script.blocks.emplace_back() : script.blocks.back();
      block.line = number;
      block.sql += line + '\n';
    }
  }
  return script;
}

void check(const Block& block, const Answer& answer) {
  const std::string error = answer.error ? answer.error->describe() : "";
  EXPECT_EQ(error.empty(), block.errors.empty()) << error;
  for (const std::string& words : block.errors) EXPECT_THAT(error, testing::HasSubstr(words));
  const bool is_ordered = block.sql.find("ORDER BY") != std::string::npos;
  EXPECT_EQ(is_ordered ? answer.rows : sorted(answer.rows), is_ordered ? block.rows : sorted(block.rows));
  EXPECT_THAT(answer.notices, testing::SizeIs(block.notices.size()));
  for (const std::string& words : block.notices)
    EXPECT_THAT(answer.notices, testing::Contains(testing::HasSubstr(words)));
}

Lines script_names() {
  Lines names;
  for (const fs::directory_entry& entry : fs::directory_iterator(".")) {
    if (entry.path().extension() == ".sql") names.push_back(entry.path().stem());
  }
  return sorted(std::move(names));
}

const std::map<std::string, Rig> rigs{
    {"usual", {}},
    {"one_row_a_batch", {.threads = 1, .batch_rows = 1}},
    {"four_threads", {.threads = 4, .batch_rows = 3}},
    {"restarting", {.batch_rows = 2, .is_durable = true}},
    {"no_memory", {.memory_bytes = 1}},
    {"savepoints", {.is_durable = true}},
    {"checkpoints", {.is_durable = true}},
    {"checkpoints_and_no_memory", {.is_durable = true, .memory_bytes = 1}},
};

class SqlScript : public testing::TestWithParam<std::tuple<std::string, std::pair<const std::string, Rig>>> {};

TEST_P(SqlScript, GivesWhatItSays) {
  const auto& [name, rig] = GetParam();
  const ScriptFile script = read_script(name + ".sql");
  ASSERT_TRUE(script.blocks.back().is_closed) << "the script must end with an expectation";
  TestEngine weir(rig.second);
  for (const auto& [file, text] : script.inputs) weir.folder().write(file, text);
  for (const Block& block : script.blocks) {
    SCOPED_TRACE(name + ".sql:" + std::to_string(block.line) + '\n' + block.sql);
    check(block, weir.run(block.sql));
    if (rig.first.starts_with("checkpoints")) weir.query("CHECKPOINT");
    if (rig.first == "savepoints") {
      const std::string savepoint = "savepoint-" + std::to_string(block.line);
      weir.query("CREATE SAVEPOINT '" + savepoint + "'");
      weir.restore(savepoint, 1 + block.line % 4);
    } else if (rig.second.is_durable) {
      weir.restart();
    }
    weir.clock().pass(block.wait);
  }
}

INSTANTIATE_TEST_SUITE_P(All, SqlScript, testing::Combine(testing::ValuesIn(script_names()), testing::ValuesIn(rigs)),
                         [](const auto& test) {
                           return std::get<0>(test.param) + '_' + std::get<1>(test.param).first;
                         });

}  // namespace
}  // namespace weir::test
