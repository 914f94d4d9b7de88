#include "executor/column/elements.h"
#include "executor/format/file_writer.h"
#include "executor/format/parquet/encodings.h"
#include "executor/format/parquet/layout.h"

namespace weir {

namespace parquet {
namespace {

/// Collects one column of a row group, in pages of version 1 with plain values.
class ChunkWriter {
 public:
  ChunkWriter(const StoredColumn& column, Codec codec) : column_(column), chunk_{codec} {}

  size_t bytes() const { return pages_.size() + values_.size() + 2 * definitions_.size(); }

  void add_null(uint8_t repetition, uint8_t definition) {
    add_levels(repetition, definition);
    ++chunk_.nulls;
  }

  template <class T>
  void add(uint8_t repetition, T value, const SqlType& type) {
    add_levels(repetition, column_.definition);
    append(value, type);
  }

  /// Appends the pages to `out`, which stand at `offset` in the file.
  Chunk finish(const ByteSink& out, uint64_t offset) {
    end_page();
    out(pages_);
    Chunk chunk = std::exchange(chunk_, {chunk_.codec});
    chunk.offset = offset;
    chunk.packed_size = std::exchange(pages_, {}).size();
    if (const auto numbers = std::exchange(numbers_, {})) {
      chunk.least.emplace(reinterpret_cast<const char*>(&numbers->first), stored_width(column_.element));
      chunk.most.emplace(reinterpret_cast<const char*>(&numbers->second), stored_width(column_.element));
    }
    if (std::exchange(has_long_text_, false)) chunk.least = chunk.most = std::nullopt;
    return chunk;
  }

 private:
  /// A page ends only between rows.
  void add_levels(uint8_t repetition, uint8_t definition) {
    constexpr size_t page_bytes = size_t{1} << 20U;
    if (repetition == 0 && values_.size() + definitions_.size() >= page_bytes) end_page();
    if (column_.repetition > 0) repetitions_.push_back(repetition);
    definitions_.push_back(definition);
  }

  void append(int64_t value, const SqlType& type) {
    const Physical physical = column_.element.physical.value();
    if (physical == Physical::bytes) return append(std::string_view(to_text(value, type)), type);
    if (physical == Physical::boolean) {
      if (flags_ % 8 == 0) values_ += '\0';
      values_.back() = static_cast<char>(values_.back() | (value != 0 ? 1 : 0) << flags_++ % 8);
      return;
    }
    if (type.is(TypeKind::timestamp) && column_.element.meaning.scale == 3) value = floor_divide<int64_t>(value, 1000);
    physical == Physical::int32 ? append_bytes(values_, static_cast<int32_t>(value)) : append_bytes(values_, value);
    const auto [least, most] = numbers_.value_or(std::pair{value, value});
    numbers_ = {std::min(least, value), std::max(most, value)};
  }

  void append(double value, const SqlType& type) {
    type.is(TypeKind::real) ? append_bytes(values_, static_cast<float>(value)) : append_bytes(values_, value);
  }

  void append(Int128 value, const SqlType& /*type*/) {
    append_big_endian(values_, static_cast<uint64_t>(value >> 64U));
    append_big_endian(values_, static_cast<uint64_t>(value));
  }

  void append(std::string_view text, const SqlType& /*type*/) {
    constexpr size_t longest_bound = 256;
    append_bytes(values_, static_cast<uint32_t>(text.size()));
    values_ += text;
    has_long_text_ = has_long_text_ || text.size() > longest_bound;
    if (!has_long_text_ && (!chunk_.least || text < *chunk_.least)) chunk_.least = text;
    if (!has_long_text_ && (!chunk_.most || text > *chunk_.most)) chunk_.most = text;
  }

  void end_page() {
    std::string plain;
    for (const std::vector<uint8_t>* levels : {&repetitions_, &definitions_}) {
      std::string runs;
      append_runs(runs, *levels);
      if (!runs.empty()) append_bytes(plain, static_cast<uint32_t>(runs.size()));
      plain += runs;
    }
    const std::string packed = packed_block(chunk_.codec, plain += values_);
    const std::string header = page_header_bytes(
        {PageKind::data, plain.size(), packed.size(), definitions_.size(), PageEncoding::plain, crc_of(packed)});
    pages_.append(header).append(packed);
    chunk_.values += definitions_.size();
    chunk_.plain_size += header.size() + plain.size();
    repetitions_.clear();
    definitions_.clear();
    values_.clear();
    flags_ = 0;
  }

  const StoredColumn& column_;
  Chunk chunk_;
  std::string pages_;
  std::optional<std::pair<int64_t, int64_t>> numbers_;
  bool has_long_text_ = false;

  std::vector<uint8_t> repetitions_;
  std::vector<uint8_t> definitions_;
  std::string values_;
  size_t flags_ = 0;
};

class ParquetWriter final : public FileWriter {
 public:
  ParquetWriter(const Schema& columns, Codec codec, ByteSink sink)
      : columns_(columns), footer_{schema_for(columns)}, layout_(footer_.schema), sink_(std::move(sink)) {
    chunks_.reserve(layout_.columns.size());
    for (const StoredColumn& column : layout_.columns) chunks_.emplace_back(column, codec);
    sink_(magic);
  }

  void add(const Batch& batch) override {
    constexpr size_t group_rows = size_t{1} << 17U;
    constexpr size_t group_bytes = size_t{32} << 20U;
    for (const Row row : batch.rows()) {
      LeafCursor in(batch.columns, row);
      for (size_t i = 0; i < columns_.size(); ++i) add_value(in, layout_.root.parts[i], columns_[i].type, 0);
      if (++rows_ == group_rows || (rows_ % 16 == 0 && bytes() >= group_bytes)) end_group();
    }
  }

  void finish() override {
    if (rows_ > 0) end_group();
    std::string end = footer_bytes(footer_);
    append_bytes(end, static_cast<uint32_t>(end.size()));
    sink_(end += magic);
  }

 private:
  size_t bytes() const {
    size_t total = 0;
    for (const ChunkWriter& chunk : chunks_) total += chunk.bytes();
    return total;
  }

  void add_nulls(const Node& node, uint8_t repetition, int definition) {
    for (size_t column = node.first_column; column < node.end_column; ++column)
      chunks_[column].add_null(repetition, static_cast<uint8_t>(definition));
  }

  /// `type` differs from that of the node where Parquet has only text for it.
  template <class Cursor>
  void add_value(Cursor& in, const Node& node, const SqlType& type, uint8_t repetition) {
    if (!is_next_there(in, type)) return add_nulls(node, repetition, node.definition - 1);
    if (type.is(TypeKind::row)) {
      for (size_t i = 0; i < node.parts.size(); ++i) add_value(in, node.parts[i], type.fields[i].type, repetition);
    } else if (type.is_collection()) {
      NestedCursor elements(in.template take<std::string_view>(type));
      if (!elements.has_next()) return add_nulls(node, repetition, node.definition);
      do add_value(elements, node.parts[0], *type.element, std::exchange(repetition, node.repetition));
      while (elements.has_next());
    } else {
      with_storage(type.storage(),
                   [&]<class T>(T) { chunks_[node.first_column].add(repetition, in.template take<T>(type), type); });
    }
  }

  void end_group() {
    RowGroup& group = footer_.groups.emplace_back(RowGroup{std::exchange(rows_, 0)});
    for (ChunkWriter& chunk : chunks_) offset_ += group.chunks.emplace_back(chunk.finish(sink_, offset_)).packed_size;
  }

  Schema columns_;
  Footer footer_;
  Layout layout_;
  ByteSink sink_;
  std::vector<ChunkWriter> chunks_;
  uint64_t rows_ = 0;
  uint64_t offset_ = magic.size();
};

}  // namespace
}  // namespace parquet

std::unique_ptr<FileWriter> make_parquet_writer(const Schema& columns, Codec codec, ByteSink sink) try {
  return std::make_unique<parquet::ParquetWriter>(columns, codec, std::move(sink));
} catch (const BrokenBytes& broken) {
  throw UserError(broken.code, fmt::format("a file of these columns would be one that {}", broken.what()));
}

}  // namespace weir
