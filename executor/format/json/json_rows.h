#pragma once

#include <span>
#include <string>
#include <vector>

namespace weir {

/// For `'json.rows'`. It turns each JSON document into the array at a path inside it, a block at a time, so a document
/// can have any size. All lines keep their numbers. A document that is an array stays as it is.
class RowsAtPath {
 public:
  /// `path` must not be empty.
  explicit RowsAtPath(std::vector<std::string> path) : path_(std::move(path)) {}

  /// Appends what `text` becomes. Returns false, and stops, at the end of a document that has no such array.
  bool convert(std::string_view text, std::string& out);

  /// Returns what is wrong with the document, once `convert` has returned false.
  std::string fault() const;

 private:
  void take_in_string(char c);
  void open(char c, std::string& out);
  bool close(char c, std::string& out);

  std::vector<std::string> path_;
  size_t line_ = 1;
  size_t document_line_ = 1;
  size_t depth_ = 0;
  /// How many of the open objects lie on the path.
  size_t matched_ = 0;
  /// While it copies rows: the depth of their array. Otherwise zero.
  size_t rows_depth_ = 0;
  bool has_rows_ = false;
  bool in_string_ = false;
  bool is_escaped_ = false;
  /// The start of the latest string outside the rows, which is the key of a value that opens next.
  std::string key_;
};

/// The path of the first array of objects in a JSON object, of which `start` may be only a part. Empty if it has none.
std::string likely_rows_path(std::string_view start);

}  // namespace weir
