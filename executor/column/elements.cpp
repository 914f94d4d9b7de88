#include "executor/column/elements.h"

namespace weir {
namespace {

/// Returns the leaf after those of the element.
Column* const* take_leaves(NestedCursor& in, const SqlType& type, Column* const* leaf, Row row) {
  if (!in.is_there()) {
    for (Column* const* const end = leaf + leaf_count(type); leaf != end; ++leaf) {
      if (*leaf != nullptr) (*leaf)->set_null(row);
    }
    return leaf;
  }
  Column* const own = *leaf++;
  if (type.is(TypeKind::row)) {
    if (own != nullptr) own->set(row, int64_t{1});
    for (const Field& field : type.fields) leaf = take_leaves(in, field.type, leaf, row);
    return leaf;
  }
  with_storage(type.storage(), [&]<class T>(T) {
    const T value = in.take<T>(type);
    if (own != nullptr) own->set(row, value);
  });
  return leaf;
}

/// Collects elements into batches.
class ElementBatcher {
 public:
  ElementBatcher(const SqlType& element, const ElementRequest& request, size_t expected,
                 const std::function<void(Elements&)>& take)
      : element_(element), request_(request), expected_(expected), take_(take) {}

  void add(NestedCursor& in, Row source, int64_t number) {
    const auto row = static_cast<Row>(elements_.sources.size());
    if (row == capacity_) grow();
    if (!is_flat_row_ || !take_flat_row(in, row)) take_leaves(in, element_, targets_.data(), row);
    elements_.sources.push_back(source);
    elements_.numbers.push_back(number);
    if (row + 1 == request_.batch_rows) flush();
  }

  void flush() {
    Batch& batch = elements_.batch = {elements_.sources.size()};
    if (batch.size == 0) return;
    for (Column* column : targets_) {
      if (column != nullptr) column->resize(batch.size);
      batch.columns.push_back(column != nullptr ? share(std::move(*column)) : nullptr);
    }
    take_(elements_);
    elements_ = {};
    capacity_ = 0;
  }

 private:
  /// Does what `take_leaves` does, with no call for each field. Returns false, having taken nothing, for NULL.
  [[gnu::flatten]] bool take_flat_row(NestedCursor& in, Row row) {
    if (in.is_at_null()) return false;
    in.is_there();
    if (targets_[0] != nullptr) targets_[0]->set(row, int64_t{1});
    for (size_t leaf = 1; const Field& field : element_.fields) {
      Column* const own = targets_[leaf];
      with_storage(storages_[leaf++], [&]<class T>(T) {
        if (!in.is_there()) return own != nullptr ? own->set_null(row) : void();
        const T value = in.take<T>(field.type);
        if (own != nullptr) own->set(row, value);
      });
    }
    return true;
  }

  void grow() {
    if (capacity_ == 0) {
      columns_.clear();
      targets_.clear();
      for (const Storage storage : storages_) columns_.emplace_back(storage, 0);
      for (size_t leaf = 0; leaf < columns_.size(); ++leaf)
        targets_.push_back(request_.wanted[leaf] ? &columns_[leaf] : nullptr);
    }
    capacity_ = std::min(std::max(expected_, 2 * capacity_), request_.batch_rows);
    for (Column* column : targets_) {
      if (column != nullptr) column->resize(capacity_);
    }
    elements_.sources.reserve(capacity_);
    elements_.numbers.reserve(capacity_);
  }

  const SqlType& element_;
  const ElementRequest& request_;
  size_t expected_;
  const std::function<void(Elements&)>& take_;
  std::vector<Storage> storages_ = storages_of(leaves_of({{"", element_}}));
  bool is_flat_row_ = element_.is(TypeKind::row) && storages_.size() == 1 + element_.fields.size();
  std::vector<Column> columns_;
  std::vector<Column*> targets_;
  size_t capacity_ = 0;
  Elements elements_;
};

}  // namespace

void append_element(std::string& out, LeafCursor& in, const SqlType& type) {
  if (!in.is_there(type)) return void(out += null_mark);
  if (!type.is(TypeKind::row))
    return with_storage(type.storage(), [&]<class T>(T) { append_element(out, in.take<T>(type), type); });
  out += value_mark;
  for (const Field& field : type.fields) append_element(out, in, field.type);
}

void take_element(NestedCursor& in, const SqlType& type, std::span<Column* const> leaves, Row row) {
  take_leaves(in, type, leaves.data(), row);
}

void for_each_element(const Column& values, const SqlType& type, Rows rows, const ElementRequest& request,
                      const std::function<void(Elements&)>& take) {
  ElementBatcher batcher(*type.element, request, 4 * rows.size(), take);
  for (const Row row : rows) {
    int64_t number = 0;
    if (!values.is_null(row)) {
      for (NestedCursor in(values.values<std::string_view>()[row]); in.has_next();) batcher.add(in, row, ++number);
    }
    if (NestedCursor nothing({&null_mark, 1}); number == 0 && request.pads) batcher.add(nothing, row, 0);
  }
  batcher.flush();
}

}  // namespace weir
