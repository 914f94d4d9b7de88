#include "executor/column/row_encoding.h"

#include <algorithm>
#include <limits>
#include <utility>

namespace weir {
namespace {

template <class T>
size_t encoded_size(T value) {
  if constexpr (std::is_same_v<T, std::string_view>) {
    return value.size() + (value.size() < 254 ? 1 : 1 + sizeof(uint32_t));
  } else {
    return 1 + sizeof value;
  }
}

template <class T>
void encode(char* to, T value, [[maybe_unused]] Encoding encoding) {
  if constexpr (std::is_same_v<T, std::string_view>) {
    const bool is_short = value.size() < 254;
    to[0] = static_cast<char>(is_short ? value.size() + 1 : 255);
    if (!is_short) store(to + 1, static_cast<uint32_t>(value.size() + 1));
    copy_bytes(to + encoded_size(value) - value.size(), value);
  } else {
    if constexpr (std::is_same_v<T, double>) {
      if (encoding == Encoding::key) value = std::isnan(value) ? std::numeric_limits<double>::quiet_NaN() : value + 0.0;
    }
    to[0] = 1;
    store(to + 1, value);
  }
}

bool has_nulls(const Column& column, Rows rows) {
  return column.may_have_nulls() && std::ranges::any_of(rows, [&](Row row) { return column.is_null(row); });
}

}  // namespace

EncodedRows::EncodedRows(std::span<const Column* const> columns, Rows rows, Encoding encoding)
    : offsets_(rows.size() + 1) {
  const auto has_one_size = [rows](const Column* column) {
    return column->storage() != Storage::string && !has_nulls(*column, rows);
  };
  if (std::ranges::all_of(columns, has_one_size)) {
    encode_evenly(columns, rows, encoding);
    return;
  }
  // Each slot holds its row's size, then its start, and once the row is written its end.
  size_t* const cursors = offsets_.data() + 1;
  for (const Column* column : columns) {
    column->visit([=, checks = has_nulls(*column, rows)](const auto* values) {
      for (size_t i = 0; i < rows.size(); ++i)
        cursors[i] += checks && column->is_null(rows[i]) ? 1 : encoded_size(values[rows[i]]);
    });
  }
  size_t total = 0;
  for (size_t i = 0; i < rows.size(); ++i) total += std::exchange(cursors[i], total);
  bytes_.resize(total);
  char* const bytes = bytes_.data();
  for (const Column* column : columns) {
    column->visit([=, checks = has_nulls(*column, rows)](const auto* values) {
      for (size_t i = 0; i < rows.size(); ++i) {
        if (checks && column->is_null(rows[i])) {
          ++cursors[i];
          continue;
        }
        const auto value = values[rows[i]];
        encode(bytes + std::exchange(cursors[i], cursors[i] + encoded_size(value)), value, encoding);
      }
    });
  }
}

void EncodedRows::encode_evenly(std::span<const Column* const> columns, Rows rows, Encoding encoding) {
  size_t size = 0;
  for (const Column* column : columns) size += column->visit([]<class T>(const T*) { return encoded_size(T{}); });
  for (size_t i = 0; i < offsets_.size(); ++i) offsets_[i] = i * size;
  bytes_.resize(rows.size() * size);
  char* first = bytes_.data();
  for (const Column* column : columns) {
    first += column->visit([first, size, rows, encoding]<class T>(const T* values) {
      for (size_t i = 0; i < rows.size(); ++i) encode(first + i * size, values[rows[i]], encoding);
      return encoded_size(T{});
    });
  }
}

std::vector<const Column*> columns_at(const Batch& batch, std::span<const size_t> leaves) {
  std::vector<const Column*> columns;
  columns.reserve(leaves.size());
  for (const size_t leaf : leaves) columns.push_back(batch.columns[leaf].get());
  return columns;
}

size_t usual_encoded_size(std::span<const Storage> storages) {
  size_t size = 0;
  for (const Storage storage : storages) size += storage == Storage::string || storage == Storage::int128 ? 17 : 9;
  return size;
}

void decode_row(std::string_view bytes, std::span<Column> columns, Row row) {
  for (Column& column : columns) {
    with_storage(column.storage(), [&]<class T>(T) {
      if (const auto value = take_value<T>(bytes)) {
        column.set(row, *value);
      } else {
        column.set_null(row);
      }
    });
  }
}

}  // namespace weir
