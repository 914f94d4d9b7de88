#pragma once

#include <set>
#include <unordered_map>

#include "client/subscription.h"
#include "client/terminal/screen.h"

namespace weir::client {

/// A subscription's rows for a terminal: in order of their first timestamp and then their other columns, with the last
/// ones that fit. It forgets the first of very many, which no screen would show.
class LiveTable {
 public:
  void apply(const Event& event, const std::vector<Column>& columns);

  /// Lines that fit `screen`, with a status below.
  std::string frame(const Screen& screen, const std::string& watermark) const;

 private:
  struct Row {
    /// Null, a number or a text, for each column in the order of sorting.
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
