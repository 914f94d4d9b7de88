#include "executor/format/parquet/assembly.h"

#include "parser/value/nested.h"

namespace weir::parquet {
namespace {

class Assembler {
 public:
  Assembler(const Node& top, std::span<const Entries> columns, size_t most_bytes)
      : first_column_(top.first_column), columns_(columns), places_(columns.size()), most_bytes_(most_bytes) {}

  /// Appends the next value of `node` as an element.
  void append(std::string& out, const Node& node) {
    const size_t column = node.first_column - first_column_;
    const Entries& entries = columns_[column];
    const size_t& place = places_[column];
    if (place >= entries.definitions.size()) throw damaged("the columns of a nested value disagree about its size");
    if (out.size() > most_bytes_) throw too_large("a value", most_bytes_, "5 times --max-row-size");
    const SqlType& type = node.field.type;
    const uint8_t definition = entries.definitions[place];
    if (definition < node.definition || (node.parts.empty() && entries.values.is_null(static_cast<Row>(place)))) {
      out += null_mark;
      return pass(node);
    }
    if (node.parts.empty()) {
      entries.values.visit([&](const auto* values) { append_element(out, values[place], type); });
      return pass(node);
    }
    const size_t start = (out += value_mark).size();
    if (type.is(TypeKind::row)) {
      for (const Node& field : node.parts) append(out, field);
      return;
    }
    if (definition == node.definition) pass(node);
    for (bool has_more = definition > node.definition; has_more;) {
      append(out, node.parts[0]);
      has_more = place < entries.repetitions.size() && entries.repetitions[place] >= node.repetition;
    }
    type.is(TypeKind::map) ? finish_map(out, start, type) : void(out += end_mark);
  }

 private:
  /// A scalar, a NULL and an empty array each have one entry in every column inside them.
  void pass(const Node& node) {
    for (size_t column = node.first_column; column < node.end_column; ++column) ++places_[column - first_column_];
  }

  size_t first_column_;
  std::span<const Entries> columns_;
  std::vector<size_t> places_;
  size_t most_bytes_;
};

}  // namespace

Column assembled(const Node& collection, std::span<const Entries> columns, size_t rows, const Limits& limits) {
  // A number takes nine bytes here, where its text could take two.
  Assembler assembler(collection, columns, 5 * limits.row_bytes);
  Column values(Storage::string, rows);
  std::string bytes;
  for (Row row = 0; row < rows; ++row) {
    assembler.append(bytes.erase(), collection);
    bytes[0] == null_mark ? values.set_null(row) : values.set(row, std::string_view(bytes).substr(1));
  }
  return values;
}

}  // namespace weir::parquet
