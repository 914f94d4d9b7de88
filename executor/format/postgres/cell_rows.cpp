#include "executor/format/postgres/cell_rows.h"

#include <fmt/format.h>

#include "executor/format/format.h"
#include "parser/value/text.h"

namespace weir::postgres {

InputSchema with_plain_rules(InputSchema schema) {
  schema.rules = {};
  return schema;
}

std::optional<std::string> CellRows::set(const Cells& cells) {
  if (cells.size() != fields_.size())
    return fmt::format("the row has {} for {}", counted(cells.size(), "value"), counted(fields_.size(), "column"));
  for (size_t i = 0; i < cells.size(); ++i) {
    const std::optional<std::string_view>& cell = cells[i];
    if (!cell) continue;
    const Field& field = rows_.schema().fields[fields_[i]];
    const size_t leaf = leaves_[fields_[i]];
    if ((field.type.is(TypeKind::string) || field.type.is_nested()) && !is_valid_utf8(*cell))
      return fmt::format("the text in the column {} is not valid UTF-8", shown(field.name));
    if (field.type.is(TypeKind::row)) {
      if (!json_) json_.emplace(rows_);
      if (std::optional<JsonRowReader::Fault> fault = json_->read_column(field, *cell))
        return std::move(fault->message);
    } else if (!rows_.set(leaf, *cell)) {
      return rows_.explain(leaf, *cell);
    }
  }
  return std::nullopt;
}

bool CopyDecoder::add(std::string_view text) {
  constexpr size_t block_bytes = size_t{2} << 20U;
  text_.erase(0, std::exchange(used_, 0));
  if (!has_ended_) text_ += text;
  added_ += text.size();
  return added_ >= block_bytes;
}

DecodedRows CopyDecoder::decode_piece(std::string_view piece, size_t first_line) const {
  CellRows cells(schema_, fields_, piece);
  RowBuilder& rows = cells.rows();
  CopySplitter splitter(style_);
  for (size_t line = first_line; !piece.empty() && !rows.is_stopped(); ++line) {
    const size_t size = style_.row_size(piece);
    const RowOrigin origin{line, without_line_end(piece.substr(0, size > 0 ? size : piece.size()))};
    piece.remove_prefix(size > 0 ? size : piece.size());
    const Cells* split = splitter.split(origin.text);
    const std::optional<std::string> fault = split != nullptr ? cells.set(*split) : "a quote is never closed";
    fault ? rows.reject(origin, *fault) : rows.accept(origin);
  }
  return rows.finish();
}

DecodedRows CopyDecoder::decode(bool is_last, TaskRunner& runner) {
  constexpr size_t piece_bytes = size_t{256} << 10U;
  added_ = 0;
  std::vector<std::pair<std::string_view, size_t>> pieces;
  while (used_ < text_.size() && !has_ended_) {
    const std::string_view rest = std::string_view(text_).substr(used_);
    const size_t whole = style_.row_size(rest);
    if (whole == 0 && !is_last) break;
    const std::string_view row = whole > 0 ? rest.substr(0, whole) : rest;
    used_ += row.size();
    has_ended_ = row[0] == '\\' && without_line_end(row) == "\\.";
    if ((++rows_ == 1 && style_.has_header) || has_ended_) continue;
    if (pieces.empty() || pieces.back().first.size() >= piece_bytes) pieces.emplace_back(row, rows_);
    pieces.back().first = {pieces.back().first.begin(), row.end()};
  }
  if (!has_ended_ && text_.size() - used_ > schema_.limits.row_bytes)
    throw UserError::in_data(
        ErrorCode::limit,
        fmt::format("line {}: {}", rows_ + 1, over_limit("the row", schema_.limits.row_bytes, "--max-row-size")),
        rows_ + 1);

  std::vector<DecodedRows> decoded(pieces.size());
  runner.run(pieces.size(), [&](size_t i) { decoded[i] = decode_piece(pieces[i].first, pieces[i].second); });
  DecodedRows all;
  for (DecodedRows& piece : decoded) {
    std::ranges::move(piece.batches, std::back_inserter(all.batches));
    std::ranges::move(piece.bad, std::back_inserter(all.bad));
  }
  return all;
}

}  // namespace weir::postgres
