#include "executor/format/row_builder.h"

#include <fmt/core.h>

#include <utility>

#include "executor/format/field_parsers.h"
#include "parser/user_error.h"
#include "parser/value/text.h"

namespace weir {
namespace {

constexpr size_t first_capacity = 16;

}  // namespace

RowBuilder::RowBuilder(const InputSchema& schema, std::string_view text, std::atomic<size_t>* spent)
    : schema_(schema), text_(text), spent_(spent), leaves_(schema.leaves.size()) {
  if (schema.surveys) rows_.survey = std::make_unique<Survey>(schema.rules);
  for (size_t i = 0; i < leaves_.size(); ++i) {
    if (!schema.wanted[i]) continue;
    leaves_[i].type = &schema.leaves[i].type;
    leaves_[i].schema = &schema;
    const std::string& name = schema.leaves[i].name;
    const Survey* const sample = schema.sample != nullptr ? schema.sample->find(name) : nullptr;
    if (schema.surveys && schema.rules.format == FormatKind::csv && schema.surveys_key(name) &&
        (schema.sample == nullptr || sample != nullptr))
      leaves_[i].survey = rows_.survey->member(name);
    if (!schema.surveys || schema.sample != nullptr) choose_parser(leaves_[i]);
    if (leaves_[i].survey != nullptr && (sample == nullptr || !sample->is_settled_as(*leaves_[i].type)))
      leaves_[i].kind = Leaf::Kind::other;
  }
  make_room(first_capacity);
}

void RowBuilder::make_room(size_t capacity) {
  capacity = std::min(capacity, schema_.batch_rows);
  for (Leaf& leaf : leaves_) {
    if (leaf.parse == nullptr) continue;
    if (capacity_ == 0) leaf.column = Column(leaf.type->storage(), 0);
    leaf.column.resize(capacity);
    leaf.nulls = leaf.column.null_mask();
    std::fill(leaf.nulls + capacity_, leaf.nulls + capacity, 1);
    with_storage(leaf.column.storage(), [&]<class T>(T) { leaf.values = leaf.column.values<T>(); });
  }
  origins_.reserve(capacity);
  capacity_ = capacity;
}

std::string RowBuilder::explain(size_t leaf, std::string_view text) const {
  const Field& field = schema_.leaves[leaf];
  return fmt::format("{} in the column {} {}", shown(text), shown(field.name), explain_bad_field(text, leaves_[leaf]));
}

void RowBuilder::make_room_after(RowOrigin last) {
  if (row_ == schema_.batch_rows) seal();
  size_t more = accepted_;
  if (!text_.empty()) {
    const auto done = static_cast<size_t>(last.text.end() - text_.begin());
    more = (text_.size() - done) * accepted_ / std::max<size_t>(done, 1) * 9 / 8;
  }
  make_room(capacity_ + std::max({more, first_capacity, capacity_ / 4}));
}

void RowBuilder::reject_as_too_long() {
  const RowOrigin origin = origins_.back();
  origins_.pop_back();
  reject(origin, "");
}

void RowBuilder::reject(RowOrigin origin, std::string message, const char* place) {
  restart_row();
  if (origin.text.size() > most_row_bytes_)
    return rows_.bad.push_back(too_long_row(origin.line, origin.text, schema_.limits));
  BadRow& bad = rows_.bad.emplace_back(BadRow{origin.line, 0, std::move(message), {}});
  spend(2 * (sizeof(BadRow) + bad.message.size() + origin.text.size()));
  bad.raw = origin.text;
  if (place == nullptr || place < origin.text.begin() || place > origin.text.end()) return;
  const std::string_view before(origin.text.begin(), place);
  bad.line += static_cast<size_t>(std::ranges::count(before, '\n'));
  // A row need not start its line.
  const std::string_view so_far(text_.begin(), place);
  const std::string_view recent = so_far.substr(so_far.size() - std::min(so_far.size(), before.size() + 1024));
  const size_t line_end = recent.find_last_of("\r\n");
  if (line_end != std::string_view::npos || recent.size() == so_far.size())
    bad.column = 1 + count_code_points(recent.substr(line_end + 1));
}

void RowBuilder::restart_row(size_t more) {
  for (const Leaf& leaf : leaves_) {
    if (leaf.parse != nullptr) std::fill_n(leaf.nulls + row_, std::min(more + 1, room()), 1);
  }
}

void RowBuilder::set_decimal_mark(size_t leaf, DecimalMark mark) {
  leaves_[leaf].mark = mark;
  Leaf::Kind& kind = leaves_[leaf].kind;
  if (mark > DecimalMark::point && (kind == Leaf::Kind::number || kind == Leaf::Kind::floating))
    kind = Leaf::Kind::other;
}

/// A few bytes can be a whole row of NULLs, or a bad row with its message.
void RowBuilder::spend(size_t bytes) {
  if (spent_ != nullptr) check_request_memory(spent_->fetch_add(bytes) + bytes, schema_.limits);
}

void RowBuilder::seal() {
  spend(row_ * (sizeof(RowOrigin) + leaves_.size() * (sizeof(int64_t) + 1)));
  Batch batch{row_};
  for (Leaf& leaf : leaves_) {
    ColumnPtr& column = batch.columns.emplace_back();
    if (leaf.parse == nullptr) continue;
    leaf.column.resize(row_);
    leaf.column.drop_mask_if_unused();
    column = share(std::move(leaf.column));
  }
  rows_.batches.push_back({std::move(batch), std::exchange(origins_, {})});
  row_ = 0;
  capacity_ = 0;
}

DecodedRows RowBuilder::finish() {
  if (row_ > 0) seal();
  return std::move(rows_);
}

}  // namespace weir
