#include "executor/column/column.h"

namespace weir {
namespace {

/// `target_of` maps the i-th of `rows` to its row in `target`.
template <class TargetOf>
void copy_rows(const Column& source, Rows rows, Column& target, TargetOf target_of) {
  source.visit([&]<class T>(const T* from) {
    T* to = target.values<T>();
    for (size_t i = 0; i < rows.size(); ++i) to[target_of(i)] = target.keep(from[rows[i]]);
  });
  if (!source.may_have_nulls() || std::ranges::none_of(rows, [&](Row row) { return source.is_null(row); })) return;
  uint8_t* mask = target.null_mask();
  for (size_t i = 0; i < rows.size(); ++i) mask[target_of(i)] |= static_cast<uint8_t>(source.is_null(rows[i]));
}

}  // namespace

Column::Column(Storage storage, size_t size) : size_(size) {
  with_storage(storage, [&]<class T>(T) { values_.emplace<std::vector<T>>(size); });
}

size_t Column::bytes() const {
  size_t borrowed = 0;
  for (const ColumnPtr& lender : lenders_) borrowed += lender->bytes();
  return visit([this](const auto* values) { return size_ * sizeof(*values); }) + nulls_.size() + arena_.bytes() +
         borrowed;
}

void Column::resize(size_t size) {
  std::visit([size](auto& values) { values.resize(size); }, values_);
  if (may_have_nulls()) nulls_.resize(size);
  size_ = size;
}

void Column::drop_mask_if_unused() {
  if (std::string_view(reinterpret_cast<const char*>(nulls_.data()), nulls_.size()).find('\1') ==
      std::string_view::npos) {
    nulls_ = std::vector<uint8_t>();
  }
}

Value Column::value_at(Row row) const {
  if (is_null(row)) return {};
  return visit([row]<class T>(const T* values) {
    return Value(std::conditional_t<std::is_same_v<T, std::string_view>, std::string, T>(values[row]));
  });
}

void Column::fill(Rows rows, const Value& value) {
  std::visit(
      [&]<class Held>(const Held& held) {
        if constexpr (std::is_same_v<Held, std::monostate>) {
          for (const Row row : rows) set_null(row);
        } else {
          using T = std::conditional_t<std::is_same_v<Held, std::string>, std::string_view, Held>;
          const T kept = keep<T>(held);
          T* to = values<T>();
          for (const Row row : rows) to[row] = kept;
        }
      },
      value);
}

void Column::copy_from(const Column& source, Rows rows) {
  copy_rows(source, rows, *this, [rows](size_t i) { return rows[i]; });
}

void Column::gather_from(const Column& source, Rows rows, Row first) {
  copy_rows(source, rows, *this, [first](size_t i) { return first + static_cast<Row>(i); });
}

ColumnPtr null_column(Storage storage, size_t size) {
  Column column(storage, size);
  std::fill_n(column.null_mask(), size, 1);
  return share(std::move(column));
}

ColumnPtr gather_borrowing(const ColumnPtr& source, Rows rows) {
  if (source->storage() != Storage::string) return gather(*source, rows);
  Column gathered(Storage::string, rows.size());
  gathered.borrow_from(source);
  const auto* from = source->values<std::string_view>();
  auto* to = gathered.values<std::string_view>();
  for (Row row = 0; row < rows.size(); ++row) {
    to[row] = from[rows[row]];
    if (source->is_null(rows[row])) gathered.set_null(row);
  }
  return share(std::move(gathered));
}

ColumnPtr gather(const Column& source, Rows rows) {
  Column gathered(source.storage(), rows.size());
  gathered.gather_from(source, rows, 0);
  return share(std::move(gathered));
}

}  // namespace weir
