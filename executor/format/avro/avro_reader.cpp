#include <map>

#include "executor/format/avro/avro_decoder.h"
#include "executor/format/typed/codecs.h"

namespace weir {
namespace {

/// A container file: a header with the schema, and then blocks of records, each followed by the header's mark.
class AvroFile final : public TypedFile {
 public:
  AvroFile(std::unique_ptr<InputFile> file, const InputSchema& schema) : file_(std::move(file)), schema_(schema) {
    if (take(4) != "Obj\x01") throw BrokenBytes("does not start as a container file of Avro does");
    std::map<std::string, std::string> header;
    for (int64_t count = take_number(); count != 0; count = take_number()) {
      if (count < 0) take_number();
      for (; count != 0; count -= count > 0 ? 1 : -1) {
        const std::string key(take_sized());
        const std::string_view value = take_sized();
        if (key == "avro.schema" || key == "avro.codec") header[key] = value;
      }
    }
    mark_ = take(16);
    codec_ = codec_named(header["avro.codec"]);
    const AvroType& root = writer_.emplace(header["avro.schema"]).root();
    // A file of other values has one column.
    single_ = {AvroType::Kind::record, {}, 0, {"value"}, {&root}, SqlType::row({{"value", root.type}})};
    record_ = root.is(AvroType::Kind::record) && root.type.is(TypeKind::row) ? &root : &single_;
    storages_ = storages_of(leaves_of(record_->type.fields));
  }

  const Schema& columns() const override { return record_->type.fields; }

  void select(std::vector<bool> wanted, std::vector<ValueRange> /*ranges*/) override { wanted_ = std::move(wanted); }

  std::vector<Batch> read(size_t bytes, TaskRunner& runner) override {
    const std::vector<std::vector<Block>> pieces = take_blocks(std::min(bytes, next_bytes_), runner.threads());
    DecodingAllowance allowance(schema_.limits);
    std::vector<std::vector<Batch>> decoded(pieces.size());
    runner.run(pieces.size(), [&](size_t i) {
      const TextWatch watch = allowance.watch_text();
      decoded[i] = decode(pieces[i], allowance);
    });
    // How far the blocks are packed shows only now, so it goes on carefully.
    next_bytes_ =
        std::clamp<size_t>(buffer_position_ * 3 * bytes / (allowance.spent() + 1), 1, 8 * std::min(bytes, next_bytes_));

    std::vector<Batch> batches;
    for (std::vector<Batch>& piece : decoded) {
      for (Batch& batch : piece) {
        batch.stamp.ordinal = std::exchange(position_, position_ + batch.size);
        batches.push_back(std::move(batch));
      }
    }
    return batches;
  }

 private:
  struct Block {
    size_t rows = 0;
    /// In `buffer_`.
    size_t offset = 0;
    size_t size = 0;
  };

  static Codec codec_named(const std::string& name) {
    static const std::map<std::string, Codec> codecs{{"", Codec::none},
                                                     {"null", Codec::none},
                                                     {"deflate", Codec::deflate},
                                                     {"snappy", Codec::snappy},
                                                     {"zstandard", Codec::zstd}};
    if (!codecs.contains(name))
      throw BrokenBytes(fmt::format("is packed with {}, but only deflate, snappy and zstandard are read", shown(name)),
                        ErrorCode::unsupported);
    return codecs.at(name);
  }

  /// Returns false if the file ends before there are so many bytes ahead.
  bool has(size_t count) {
    constexpr size_t step = size_t{256} << 10U;
    while (buffer_.size() - buffer_position_ < count) {
      const size_t kept = buffer_.size();
      buffer_.resize(kept + step);
      buffer_.resize(kept + file_->read(offset_, std::span(buffer_).subspan(kept)));
      offset_ += buffer_.size() - kept;
      if (buffer_.size() == kept) return false;
    }
    return true;
  }

  /// It is valid until more is taken.
  std::string_view take(uint64_t count) {
    if (count > schema_.limits.body_bytes) throw too_large("a block", schema_.limits.body_bytes, "--max-body-size");
    if (!has(count)) throw BrokenBytes("is cut short, or is still being written");
    return std::string_view(buffer_).substr(std::exchange(buffer_position_, buffer_position_ + count), count);
  }

  int64_t take_number() {
    std::string bytes(take(1));
    while (static_cast<uint8_t>(bytes.back()) >= 0x80 && bytes.size() < 10) bytes += take(1);
    return ByteInput(bytes).zigzag();
  }

  std::string_view take_sized() { return take(static_cast<uint64_t>(take_number())); }

  Block take_block() {
    const auto rows = static_cast<size_t>(take_number());
    const size_t size = take_sized().size();
    const Block block{rows, buffer_position_ - size, size};
    if (take(mark_.size()) != mark_) throw damaged("a block does not end with the file's mark");
    return block;
  }

  /// The blocks for each task. A fault is thrown once the blocks before it have been given.
  std::vector<std::vector<Block>> take_blocks(size_t bytes, size_t threads) {
    if (fault_) throw BrokenBytes(*fault_);
    buffer_.erase(0, std::exchange(buffer_position_, 0));
    std::vector<std::vector<Block>> pieces;
    try {
      while ((buffer_position_ < bytes || pieces.empty()) && has(1)) {
        const Block block = take_block();
        if (block.rows == 0) continue;
        if (pieces.empty() || block.offset - pieces.back()[0].offset >= bytes / (4 * threads)) pieces.emplace_back();
        pieces.back().push_back(block);
      }
    } catch (const BrokenBytes& broken) {
      if (pieces.empty()) throw;
      fault_ = broken;
    }
    return pieces;
  }

  /// Snappy has a checksum after it.
  std::string unpacked(std::string_view packed) const {
    const size_t checksum = codec_ == Codec::snappy ? std::min(sizeof(uint32_t), packed.size()) : 0;
    std::string plain = unpacked_block(codec_, packed.substr(0, packed.size() - checksum), schema_.limits.body_bytes);
    if (codec_ == Codec::snappy && __builtin_bswap32(load<uint32_t>(packed.end() - checksum)) != crc_of(plain))
      throw damaged("a block has the wrong checksum");
    return plain;
  }

  std::vector<Batch> decode(std::span<const Block> blocks, DecodingAllowance& allowance) const {
    size_t left = 0;
    for (const Block& block : blocks) left += std::min<size_t>(block.rows, INT32_MAX);
    std::vector<Batch> batches;
    std::vector<Column*> leaves;
    const FlatRecords shortcut(*record_, wanted_, schema_);
    Row row = 0;
    for (const Block& block : blocks) {
      std::string_view bytes = std::string_view(buffer_).substr(block.offset, block.size);
      const std::string plain = codec_ == Codec::none ? "" : unpacked(bytes);
      if (codec_ != Codec::none) bytes = plain;
      if (block.rows > bytes.size() + 1) throw damaged("a block claims more records than it has bytes");
      AvroDecoder decoder(bytes, schema_);
      for (size_t i = 0; i < block.rows; ++i, --left) {
        if (batches.empty() || row == batches.back().size) {
          batches.push_back(new_batch(std::min(left, schema_.batch_rows), leaves, allowance));
          row = 0;
        }
        decoder.take_fields(*record_, shortcut, leaves.data(), row++);
      }
      if (!decoder.is_at_end()) throw damaged("a block has more bytes than its records");
    }
    return batches;
  }

  /// `leaves` gets its columns, to fill them.
  Batch new_batch(size_t rows, std::vector<Column*>& leaves, DecodingAllowance& allowance) const {
    Batch batch{rows};
    leaves.clear();
    for (size_t leaf = 0; leaf < storages_.size(); ++leaf) {
      allowance.spend(rows * (wanted_[leaf] ? sizeof(Int128) : 1));
      std::shared_ptr<Column> column = wanted_[leaf] ? std::make_shared<Column>(storages_[leaf], rows) : nullptr;
      leaves.push_back(column.get());
      batch.columns.push_back(std::move(column));
    }
    return batch;
  }

  std::unique_ptr<InputFile> file_;
  const InputSchema& schema_;
  uint64_t offset_ = 0;
  std::string buffer_;
  size_t buffer_position_ = 0;
  size_t next_bytes_ = size_t{256} << 10U;
  std::optional<BrokenBytes> fault_;

  std::string mark_;
  Codec codec_ = Codec::none;
  std::optional<AvroSchema> writer_;
  AvroType single_;
  const AvroType* record_ = nullptr;
  std::vector<Storage> storages_;
  std::vector<bool> wanted_;
  uint64_t position_ = 0;
};

}  // namespace

std::unique_ptr<TypedFile> open_avro(std::unique_ptr<InputFile> file, const InputSchema& schema) {
  return std::make_unique<AvroFile>(std::move(file), schema);
}

}  // namespace weir
