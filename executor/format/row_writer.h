#pragma once

#include "executor/column/change_set.h"
#include "executor/platform/task_runner.h"
#include "parser/value/json_printer.h"
#include "planner/shape/result_layout.h"

namespace weir {

/// How the wire spells the key of a row of a `ChangeSet`.
void append_change_key(std::string& out, const Batch& batch, Row row);

/// `[{"name":"a","type":"BIGINT"},…]`
std::string columns_json(const Schema& schema);

/// Spells rows as text. The batches' first leaves must be those of the schema. Threads can share it.
class RowWriter {
 public:
  RowWriter(const Schema& schema, TimeZone zone, JsonStyle style = {}, char delimiter = ',');

  JsonStyle style() const { return style_; }
  /// If a client cannot sort the rows by the columns that it gets, each change then carries a string to sort by.
  void sort_as(const ResultLayout& layout);

  /// One object, with no line end.
  void append_json(std::string& out, const Batch& batch, Row row) const;

  /// NULL is an empty field and the empty string is `""`. No line end.
  void append_csv(std::string& out, const Batch& batch, Row row) const;
  std::string csv_header() const;

  /// `{"op":…,"key":…,"final":…,"row":{…}}` for a row of a `ChangeSet`.
  void append_change(std::string& out, const Batch& batch, Row row) const;

  /// One column's value with no quotes, a nested one as JSON. Returns false for NULL.
  bool append_value(std::string& out, const Batch& batch, Row row, size_t column) const;

  using Append = void (RowWriter::*)(std::string&, const Batch&, Row) const;

  /// Returns one text for each batch, with `terminator` after each row. The texts are made in parallel.
  std::vector<std::string> render(std::span<const Batch> batches, Append append, char terminator,
                                  TaskRunner& runner) const;

 private:
  struct Member {
    Field field;
    size_t leaf;
    /// The name as JSON, and a colon.
    std::string key;
    std::vector<Member> members;
  };

  static std::vector<Member> members_of(const Schema& schema, size_t first_leaf);
  void append_object(std::string& out, const std::vector<Member>& members, const Batch& batch, Row row) const;

  std::vector<Member> members_;
  TimeZone zone_;
  JsonStyle style_;
  char delimiter_;
  std::vector<SortKey> order_;
};

}  // namespace weir
