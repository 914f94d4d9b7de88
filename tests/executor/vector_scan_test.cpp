#include "executor/format/vector_scan.h"

#include <gmock/gmock.h>

#include <random>

#include "tests/support/vector_paths.h"

namespace weir::test {
namespace {

class VectorScan : public OnEachVectorPath {
 protected:
  /// Up to `most_bytes` of `letters`, followed by padding of the same.
  std::string_view random_text(std::string_view letters, size_t most_bytes) {
    padded.resize(random() % most_bytes + 64);
    for (char& byte : padded) byte = letters[random() % letters.size()];
    return std::string_view(padded).substr(0, padded.size() - 64);
  }

  std::mt19937 random{1};
  std::string padded;
};

TEST_P(VectorScan, FindsTheLineEndsThatALoopFinds) {
  const std::string sparse = std::string(200, 'x') + "\n";
  const std::array<std::string, 4> alphabets{"\n", "ab\n", sparse, sparse + "\xC3"};
  for (size_t round = 0; round < 400; ++round) {
    const std::string_view text = random_text(alphabets.at(round % 4), round % 10 == 0 ? 10'000 : 300);
    std::vector<const char*> ends;
    for (const char& byte : text) {
      if (byte == '\n') ends.push_back(&byte);
    }
    const LineIndex index = index_lines(text);
    ASSERT_TRUE(index.ends == ends);
    ASSERT_EQ(index.is_ascii, text.find('\xC3') == std::string_view::npos);
  }
}

size_t closing_bracket_by_loop(std::string_view text) {
  bool in_string = false;
  for (size_t at = 0, depth = 0; at < text.size(); ++at) {
    if (text[at] == '"') {
      in_string = !in_string;
    } else if (in_string) {
      at += text[at] == '\\' ? 1U : 0U;
    } else if (text[at] == '{' || text[at] == '[') {
      ++depth;
    } else if ((text[at] == '}' || text[at] == ']') && --depth == 0) {
      return at + 1;
    }
  }
  return std::string_view::npos;
}

TEST_P(VectorScan, FindsTheClosingBracketThatALoopFinds) {
  size_t closed = 0;
  for (int round = 0; round < 3000; ++round) {
    const std::string_view text = random_text(R"({[]}"\\xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx)", 400);
    padded[0] = '{';
    ASSERT_EQ(find_closing_bracket(text), closing_bracket_by_loop(text)) << text;
    closed += static_cast<size_t>(closing_bracket_by_loop(text) != std::string_view::npos);
  }
  EXPECT_GT(closed, 1000U);
  EXPECT_LT(closed, 2900U);
}

TEST_P(VectorScan, FindsTheEndOfAStringThatALoopFinds) {
  const std::array<std::string, 3> alphabets{R"(\\\\\\\\\\\\\\\\\\\\\\\\\\\\x")",
                                             std::string(60, 'x') + "\\\\\\\\\"\xC3", std::string(200, 'x') + "\\\"\n"};
  for (size_t round = 0; round < 6000; ++round) {
    const std::string_view text = random_text(alphabets.at(round % 3), 300);
    size_t at = 0;
    for (bool is_escaped = false; at < text.size() && text[at] != '\n' && (is_escaped || text[at] != '"'); ++at)
      is_escaped = !is_escaped && text[at] == '\\';
    const StringEnd found = find_string_end(text.begin(), text.end());
    ASSERT_EQ(std::min(static_cast<size_t>(found.stop - text.begin()), text.size()), at) << text;
    ASSERT_TRUE(at == text.size() || found.has_escapes == (text.find('\\') < at)) << text;
  }
}

INSTANTIATE_TEST_SUITE_P(Vectors, VectorScan, vector_paths());

}  // namespace
}  // namespace weir::test
