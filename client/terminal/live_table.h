#pragma once

#include <set>
#include <unordered_map>

#include "client/subscription.h"
#include "client/terminal/screen.h"

namespace weir::client {

/// Holds a subscription's rows for display on a terminal. They are sorted by their first timestamp column and then by
/// the other columns, and the last rows that fit are shown. Beyond 100,000 rows, the first are forgotten.
class LiveTable {
 public:
  void apply(const Event& event, const std::vector<Column>& columns);

  /// Returns the lines that fit `screen`, with a status line below them.
  std::string frame(const Screen& screen, const std::string& watermark) const;

 private:
  struct Row {
    /// The sort key, with an entry for each column: whether the value is not null, its number, and its text.
    std::vector<std::tuple<bool, long double, std::string>> rank;
    std::string key;
    Json values;
    bool is_final = false;

    bool operator<(const Row& other) const { return std::tie(rank, key) < std::tie(other.rank, other.key); }
  };

  void change(const Json& change);

  std::vector<Column> columns_;
  std::set<Row> rows_;
  std::unordered_map<std::string, std::set<Row>::iterator> by_key_;
  std::vector<std::string> left_out_;
  bool has_forgotten_ = false;
  Event::Kind phase_ = Event::Kind::reset;
};

}  // namespace weir::client
