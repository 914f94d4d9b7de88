#include <deque>

#include "executor/format/parquet/assembly.h"
#include "executor/format/parquet/values.h"

namespace weir {

namespace parquet {
namespace {

Footer footer_of(InputFile& file) {
  constexpr size_t most_bytes = size_t{64} << 20U;
  constexpr size_t tail_bytes = 8;
  const uint64_t size = file.size().value();
  std::string tail(tail_bytes, '\0');
  if (size >= magic.size() + tail_bytes) file.read(size - tail_bytes, tail);
  if (tail.ends_with("PARE")) throw BrokenBytes("is encrypted", ErrorCode::unsupported);
  if (!tail.ends_with(magic))
    throw BrokenBytes(
        "does not end as Parquet does, so it is cut short, is still being written, or has another format");
  const size_t footer_size = load<uint32_t>(tail.data());
  if (footer_size > size - magic.size() - tail_bytes) throw damaged("its footer claims to be larger than the file");
  if (footer_size > most_bytes) throw BrokenBytes("has a footer of over " + size_text(most_bytes), ErrorCode::limit);
  std::string bytes(footer_size, '\0');
  bytes.resize(file.read(size - tail_bytes - footer_size, bytes));
  return read_footer(bytes);
}

/// What one task reads: a scalar outside any array, or a whole array or map.
struct Part {
  const Node* node = nullptr;
  /// Unset if it is read only to tell where the rows around it are NULL.
  std::optional<size_t> leaf{};
  /// The first leaves of such rows, each with the definition level from which it is there.
  std::vector<std::pair<size_t, uint8_t>> rows{};
};

ColumnPtr presence_of(const Entries& entries, size_t rows, uint8_t definition) {
  Column presence(Storage::int64, rows);
  std::fill_n(presence.values<int64_t>(), rows, 1);
  Row row = 0;
  for (size_t i = 0; i < entries.definitions.size() && row < rows; ++i) {
    if (!entries.repetitions.empty() && entries.repetitions[i] != 0) continue;
    if (entries.definitions[i] < definition) presence.set_null(row);
    ++row;
  }
  return share(std::move(presence));
}

class ParquetFile final : public TypedFile {
 public:
  ParquetFile(std::unique_ptr<InputFile> file, const InputSchema& schema)
      : file_(std::move(file)),
        schema_(schema),
        footer_(footer_of(*file_)),
        layout_(footer_.schema),
        leaves_(leaf_count(columns_)) {
    for (const RowGroup& group : footer_.groups) check(group);
  }

  const Schema& columns() const override { return columns_; }

  void select(std::vector<bool> wanted, std::vector<ValueRange> ranges) override {
    size_t leaf = 0;
    for (const Node& column : layout_.root.parts) add_parts(column, wanted, leaf);
    ranges_ = std::move(ranges);
  }

  std::vector<Batch> read(size_t bytes, TaskRunner& runner) override {
    std::vector<Stretch> stretches;
    std::vector<Batch> batches;
    for (size_t planned = 0; planned < bytes && (present_ || begin_group());) {
      const size_t count = std::clamp<size_t>((bytes - planned / 2) / present_->row_bytes, 1, present_->left);
      stretches.push_back({present_, batches.size()});
      for (size_t done = 0; done < count; done += batches.back().size) {
        batches.push_back({std::min(count - done, schema_.batch_rows), std::vector<ColumnPtr>(leaves_)});
        batches.back().stamp.ordinal = std::exchange(position_, position_ + batches.back().size);
      }
      stretches.back().end_batch = batches.size();
      present_->left -= count;
      if (present_->left > 0) break;
      planned += count * present_->row_bytes;
      present_.reset();
    }
    DecodingAllowance allowance(schema_.limits);
    runner.run(stretches.size() * parts_.size(), [&](size_t task) {
      const TextWatch watch = allowance.watch_text();
      const Stretch& stretch = stretches[task / parts_.size()];
      const size_t part = task % parts_.size();
      for (size_t i = stretch.first_batch; i < stretch.end_batch; ++i)
        fill(batches[i], parts_[part], stretch.group->readers[part], allowance);
    });
    return batches;
  }

 private:
  struct OpenGroup {
    /// For each part.
    std::vector<std::deque<ChunkReader>> readers;
    size_t left = 0;
    /// About how much memory a row takes.
    size_t row_bytes = 0;
  };

  /// The batches that come from one row group.
  struct Stretch {
    std::shared_ptr<OpenGroup> group;
    size_t first_batch = 0;
    size_t end_batch = 0;
  };

  void check(const RowGroup& group) const {
    if (group.chunks.size() != layout_.columns.size()) throw damaged("a row group has other columns than its schema");
    const uint64_t size = file_->size().value();
    for (size_t i = 0; i < group.chunks.size() && group.rows > 0; ++i) {
      const Chunk& chunk = group.chunks[i];
      if (chunk.offset > size || chunk.packed_size > size - chunk.offset)
        throw damaged("a column claims to lie outside the file");
      if (layout_.columns[i].repetition == 0 ? chunk.values != group.rows : chunk.values < group.rows)
        throw damaged("a row group and its columns disagree about their number of rows");
    }
  }

  void add_parts(const Node& node, const std::vector<bool>& wanted, size_t& next_leaf) {
    const size_t leaf = next_leaf++;
    const size_t first_part = parts_.size();
    if (node.field.type.is(TypeKind::row)) {
      for (const Node& field : node.parts) add_parts(field, wanted, next_leaf);
      if (wanted[leaf] && parts_.size() == first_part) parts_.push_back({&node});
      if (wanted[leaf]) parts_[first_part].rows.emplace_back(leaf, node.definition);
    } else if (wanted[leaf]) {
      for (const StoredColumn& column :
           std::span(layout_.columns).subspan(node.first_column, node.end_column - node.first_column)) {
        if (!column.lacking.empty()) throw lacking_type(column.path, column.lacking);
      }
      parts_.push_back({&node, leaf});
    }
  }

  bool may_have_rows_in_range(const RowGroup& group) const {
    return std::ranges::all_of(ranges_, [&](const ValueRange& range) {
      const auto part = std::ranges::find(parts_, std::optional{range.leaf}, &Part::leaf);
      if (part == parts_.end() || !part->node->parts.empty()) return true;
      const size_t column = part->node->first_column;
      const auto bounds = bounds_of(group.chunks[column], layout_.columns[column], schema_);
      return !bounds || range.meets(bounds->first, bounds->second);
    });
  }

  /// Returns false if no row group is left.
  bool begin_group() {
    const std::vector<RowGroup>& groups = footer_.groups;
    while (next_group_ < groups.size() &&
           (groups[next_group_].rows == 0 || !may_have_rows_in_range(groups[next_group_])))
      position_ += groups[next_group_++].rows;
    if (next_group_ == groups.size()) return false;
    const RowGroup& group = groups[next_group_++];
    present_ = std::make_shared<OpenGroup>(
        OpenGroup{std::vector<std::deque<ChunkReader>>(parts_.size()), group.rows, 2 * sizeof(int64_t)});
    for (size_t i = 0; i < parts_.size(); ++i) {
      const Node& node = *parts_[i].node;
      for (size_t column = node.first_column; column < (parts_[i].leaf ? node.end_column : node.first_column + 1);
           ++column) {
        const Chunk& chunk = group.chunks[column];
        present_->readers[i].emplace_back(*file_, chunk, layout_.columns[column], schema_, parts_[i].leaf.has_value());
        present_->row_bytes += std::min<uint64_t>(chunk.plain_size / group.rows, INT32_MAX) +
                               sizeof(int64_t) * std::min<uint64_t>(chunk.values / group.rows, INT32_MAX);
      }
    }
    return true;
  }

  void fill(Batch& batch, const Part& part, std::deque<ChunkReader>& readers, DecodingAllowance& allowance) const {
    std::vector<Entries> columns;
    columns.reserve(readers.size());
    for (ChunkReader& reader : readers) columns.push_back(reader.read(batch.size, allowance));
    for (const auto& [leaf, definition] : part.rows)
      batch.columns[leaf] = presence_of(columns[0], batch.size, definition);
    if (part.leaf)
      batch.columns[*part.leaf] =
          share(part.node->parts.empty() ? std::move(columns[0].values)
                                         : assembled(*part.node, columns, batch.size, schema_.limits));
  }

  std::unique_ptr<InputFile> file_;
  const InputSchema& schema_;
  Footer footer_;
  Layout layout_;
  const Schema& columns_ = layout_.root.field.type.fields;
  size_t leaves_;
  std::vector<Part> parts_;
  std::vector<ValueRange> ranges_;
  size_t next_group_ = 0;
  std::shared_ptr<OpenGroup> present_;
  uint64_t position_ = 0;
};

}  // namespace
}  // namespace parquet

std::unique_ptr<TypedFile> open_parquet(std::unique_ptr<InputFile> file, const InputSchema& schema) {
  return std::make_unique<parquet::ParquetFile>(std::move(file), schema);
}

}  // namespace weir
