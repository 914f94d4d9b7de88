#include "executor/storage/column_codec.h"

#include <algorithm>

namespace weir {
namespace {

/// Calls `visit` with an unsigned number of that many bytes.
template <class Visitor>
void with_width(uint8_t bytes, Visitor visit) {
  if (bytes == 1) return visit(uint8_t{});
  if (bytes == 2) return visit(uint16_t{});
  if (bytes == 4) return visit(uint32_t{});
  if (bytes != 8) throw DamagedRecord();
  visit(uint64_t{});
}

/// The least, and then each one's distance from it in as few bytes as all fit in.
void write_numbers(ByteWriter& out, std::span<const int64_t> numbers) {
  int64_t least = INT64_MAX;
  int64_t greatest = INT64_MIN;
  for (const int64_t number : numbers) {
    least = std::min(least, number);
    greatest = std::max(greatest, number);
  }
  const auto base = static_cast<uint64_t>(least);
  const uint64_t range = static_cast<uint64_t>(greatest) - base;
  const uint8_t width = range <= UINT8_MAX ? 1 : range <= UINT16_MAX ? 2 : range <= UINT32_MAX ? 4 : 8;
  out.fixed(base, width);
  with_width(width, [&]<class T>(T) {
    char* const to = out.extend(numbers.size() * sizeof(T));
    for (size_t i = 0; i < numbers.size(); ++i)
      store(to + i * sizeof(T), static_cast<T>(static_cast<uint64_t>(numbers[i]) - base));
  });
}

void read_numbers(ByteReader& in, std::span<int64_t> numbers) {
  const auto base = in.fixed<uint64_t>();
  with_width(in.fixed<uint8_t>(), [&]<class T>(T) {
    const char* const from = in.raw(numbers.size() * sizeof(T)).data();
    for (size_t i = 0; i < numbers.size(); ++i) numbers[i] = static_cast<int64_t>(base + load<T>(from + i * sizeof(T)));
  });
}

void write_strings(ByteWriter& out, const Column& column) {
  const auto* values = column.values<std::string_view>();
  std::vector<int64_t> sizes(column.size());
  size_t total = 0;
  for (Row row = 0; row < column.size(); ++row) {
    if (column.is_null(row)) continue;
    sizes[row] = std::ssize(values[row]);
    total += values[row].size();
  }
  write_numbers(out, sizes);
  char* to = out.extend(total);
  for (Row row = 0; row < column.size(); to += sizes[row++]) {
    if (sizes[row] > 0) copy_bytes(to, values[row]);
  }
}

}  // namespace

void write_column(ByteWriter& out, const Column& column) {
  out.fixed(column.storage());
  out.flag(column.may_have_nulls());
  char* const nulls = out.extend(column.may_have_nulls() ? column.size() : 0);
  for (Row row = 0; column.may_have_nulls() && row < column.size(); ++row) nulls[row] = column.is_null(row) ? 1 : 0;
  column.visit([&]<class T>(const T* values) {
    if constexpr (std::is_same_v<T, std::string_view>) {
      write_strings(out, column);
    } else if constexpr (std::is_same_v<T, int64_t>) {
      write_numbers(out, {values, column.size()});
    } else {
      out.raw(values, column.size() * sizeof(T));
    }
  });
}

ColumnPtr read_column(ByteReader& in, size_t size) {
  const auto storage = in.fixed<Storage>();
  if (storage > Storage::string) throw DamagedRecord();
  Column column(storage, size);
  if (in.flag()) std::memcpy(column.null_mask(), in.raw(size).data(), size);
  with_storage(storage, [&]<class T>(T) {
    if constexpr (std::is_same_v<T, std::string_view>) {
      std::vector<int64_t> sizes(size);
      read_numbers(in, sizes);
      for (Row row = 0; row < size; ++row) column.set(row, in.raw(static_cast<size_t>(sizes[row])));
    } else if constexpr (std::is_same_v<T, int64_t>) {
      read_numbers(in, {column.values<T>(), size});
    } else {
      std::memcpy(column.values<T>(), in.raw(size * sizeof(T)).data(), size * sizeof(T));
    }
  });
  return share(std::move(column));
}

uint64_t value_bytes(const Column& column) {
  return column.visit([&]<class T>(const T* values) {
    uint64_t bytes = column.size() * (std::is_same_v<T, std::string_view> ? sizeof(uint32_t) : sizeof(T));
    if constexpr (std::is_same_v<T, std::string_view>) {
      for (Row row = 0; row < column.size(); ++row) bytes += column.is_null(row) ? 0 : values[row].size();
    }
    return bytes;
  });
}

}  // namespace weir
